"""The words from which cameras, systems and programs make their names, kind by kind.

They are in the larger European languages, Chinese, Japanese and Korean.
Case and accents do not count. A word that is as likely to name a place or a person is not here.
"""

_PICTURES = """
photo photos photograph photographs picture pictures pic pics pix image images video videos movie
movies film films clip clips media multimedia album albums gallery foto fotos bild bilder filme
galerie alben imagen imagenes imagem imagens fotografia fotografias peliculas filmes galeria albumes
immagine immagini fotografie filmati galleria afbeelding afbeeldingen foton billede billeder bilde
videoer videor filmer kuva kuvat valokuvat videot zdjęcie zdjęcia obraz obrazy wideo filmy fotky
fotek obrázky videa kép képek fotók videók poze imagini fotografii resim resimler fotoğraf
fotoğraflar videolar medien medias slike gambar ảnh фото фотки фотографии фотографія фотографії
изображение изображения зображення картинки рисунки снимки видео відео видеозаписи альбом
φωτογραφίες εικόνες βίντεο תמונות صور الصور 写真 画像 動画 ビデオ ピクチャ フォト アルバム 照片 相片
图片 圖片 视频 影片 相册 相簿 사진 그림 동영상 비디오 포토 앨범
"""
_CAMERAS = """
camera cameras digicam camcorder webcam dcim avchd bdmv canonmsc kamera camara appareil fotocamera
aparat fotoaparát rullino pellicule carrete rolo aufnahmen камера カメラ ロール 相机 相機 胶卷
카메라 canon nikon sony olympus panasonic lumix fujifilm pentax ricoh kodak casio minolta digital
leica gopro dji eos ixus powershot coolpix finepix cybershot handycam phone phones smartphone
cellphone mobile handy telefon telefono telephone telefoon movil celular cellulare mobil puhelin
телефон 手机 iphone ipad ipod ios android samsung galaxy pixel huawei xiaomi redmi oneplus nokia
motorola htc lg xperia blackberry tablet raw raws jpg jpeg jpgs jpegs heic heif hevc png gif gifs
tif tiff dng nef arw avi mov mpg mts hdr burst scan scans scanned scanner gescannt skan скан img
imag imgp dsc dscf dscn dsci dscd pict cimg sdc hpim mvi mvimg vid pxl pano gopr dcp screenshot
screenshots screen screencast screenrecord screenrecorder recording recordings capture captures
écran captura capturas pantalla ecrã bildschirmfoto bildschirmfotos schermata schermafbeelding
schermafbeeldingen skärmavbild skärmbild skjermbilde skærmbillede näyttökuva zrzut zrzuty ekranu
snímek obrazovky снимок экрана скриншот скриншоты スクリーンショット 截图 截屏 屏幕 螢幕 截圖
스크린샷 snapshot snapshots vlcsnap
"""
_SYSTEMS = """
user users benutzer utilisateurs usuarios utenti gebruikers użytkownicy пользователи owner admin
administrator default public öffentlich shared desktop schreibtisch escritorio scrivania bureaublad
skrivbord skrivebord työpöytä pulpit plocha document documents docs dokumente dokument dokumenty
documentos documenti documenten документы settings einstellungen download downloads downloaded
téléchargements descargas transferências scaricati pobrane hämtningar lataukset stažené загрузки
library bibliothek mediathek appdata application applications local roaming program programs windows
macos linux ubuntu system data daten dados datos file files datei dateien fichiers archivos arquivos
ficheiros bestanden filer pliki файлы folder folders ordner dossier carpeta cartella mapp mappe
kansio složka mappa klasör папка untitled unnamed unbenannt unbenannter titel titre titulo titolo
naamloos naamloze namnlös tytułu nazwy названия имени my eigene meine mes mis meus minhas mijn moje
мои new neu neuer neue nouveau nouvelle nuevo nueva nuovo nuova nieuw nieuwe nowy uusi yeni новая
новый temp tmp cache thumb thumbs thumbnail thumbnails preview previews mnt storage emulated
internal sample samples beispielbilder デスクトップ ドキュメント ダウンロード マイ 新しい フォルダー
フォルダ 名称未設定 無題 桌面 文档 下载 下載 我的 新建 新增 文件夹 資料夾 未命名 바탕 화면 문서
다운로드 폴더
"""
_BACKUPS = """
backup backups bak bkp bckp copy copies duplicate duplicates dupes mirror sync synced dump old older
archive archives archived restore restored recovered recovery recup rescued sicherung sicherungen
kopie kopien alt alte alter altes archiv sauvegarde sauvegardes copie ancien anciennes vieux copia
copias seguridad segurança respaldo antiguo antiguas viejo viejas antigo antigas archivo arquivo
archivio vecchio vecchie salvataggio reservekopie oude archief säkerhetskopia sikkerhetskopi
sikkerhedskopi kopia kopi gamla gamle arkiv varmuuskopio kopio arkisto zapasowa stare stary archiwum
záloha másolat archívum yedek kopya arşiv копия копии резервная бэкап архив архів старые старый
バックアップ コピー アーカイブ 备份 備份 副本 归档 封存 백업 복사본 사본 보관함
"""
_DISKS = """
disk disks disc drive drives harddisk hdd hd ssd usb sd sdcard microsd cf card cards cd cds dvd dvds
nas server volume volumes partition external extern externe externo laptop notebook netbook pc
computer mac imac macbook macintosh thinkpad asus acer hp memorystick lenovo toshiba seagate wd
sandisk maxtor transcend synology qnap festplatte platte karte speicher rechner laufwerk disque
carte ordinateur portable disco tarjeta ordenador portátil cartão computador scheda schijf kaart
dysk karta komputer dator диск флешка ноутбук компьютер
"""
_SERVICES = """
whatsapp telegram signal viber messenger wechat weixin micromsg mmexport kakaotalk threema skype
discord imessage messages mms sms facebook fb instagram insta snapchat twitter tiktok pinterest
reddit tumblr flickr bluetooth airdrop email mail attachment attachments chat chats sent received
saved statuses stickers animated gesendet empfangen gespeicherte envoyés reçus enregistrées enviados
enviadas recibidos recibidas guardadas inviati inviate ricevuti google takeout icloud dropbox
onedrive skydrive nextcloud owncloud photostream upload uploads uploaded hochgeladene subidas picasa
iphoto lightroom photoshop darktable digikam shotwell snapseed vsco picsart 微信 카카오톡
"""
_EXPORTS = """
export exports exported exportiert exportés exportados exportadas esportati eksport экспорт import
imports imported importiert importés importados импорт transfer output input inbox incoming source
sources src original originals originale originaux originales originali masters modified edit edits
edited resized scaled compressed converted processed fullsizerender fullsizeoutput undated unsorted
unsortiert sort sorted sortieren misc miscellaneous stuff other others various sonstiges diverse
divers varios varie diversen разное
"""
_BINS = """
trash trashes bin recycle recycled recycler deleted recently locked failed papierkorb gelöscht
gelöschte gesperrter fehlgeschlagene corbeille verrouillé supprimés échec papelera bloqueada
eliminados fallidos lixeira lixo reciclagem trancada cestino bloccata eliminati prullenbak
vergrendelde mislukte papperskorg papperskorgen papirkurv roskakori kosz zablokowany koš çöp kutusu
корзина кошик удаленные ゴミ箱 ごみ箱 回收站 垃圾桶 휴지통
"""

# A name of these and no others says nothing about a photo.
MACHINE_WORDS = " ".join(
    (_PICTURES, _CAMERAS, _SYSTEMS, _BACKUPS, _DISKS, _SERVICES, _EXPORTS, _BINS)
).split()

# These say nothing beside a machine's word. Alone they may: "Van", "LA", "Max".
JOINING_WORDS = """
of from to at on in the and all for by with no not name full final version part am pm von vom aus um
und ohne alle der des de du en et la le les sans del el las los sin do da dos das em às sem dal di
dei della senza uit van om op zonder map fra från av af kl utan uten od ze bez roku rok din iz
vuodelta klo из от за без года год ny nytt pro air note shot shots hard apple stream live time
machine items one two three expansion cam tela lacie roll stick flash memory cloud elements oud kuka
dur duro dir 年 月 日 の 的 从 년 월 일 의 새
""".split()  # noqa: SIM905
