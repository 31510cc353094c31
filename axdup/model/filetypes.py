"""The types of file that are photos or videos, by extension."""

PHOTOS = "jpg jpeg jpe jfif png gif bmp tif tiff webp avif heic heif hif jxl jp2 psd insp"
RAW = (
    "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf ori pef raf raw"
    " rw2 rwl sr2 srf srw x3f"
)
VIDEOS = "3g2 3gp avi dv flv insv m2ts m4v mkv mod mov mp4 mpeg mpg mts vob webm wmv"
MEDIA_EXTENSIONS = tuple(f"{PHOTOS} {RAW} {VIDEOS}".split())
ANY_EXTENSION = ("*",)
_PICTURE_SUFFIXES = tuple(f".{extension}" for extension in f"{PHOTOS} {RAW}".split())
_RAW_SUFFIXES = tuple(f".{extension}" for extension in RAW.split())
_VIDEO_SUFFIXES = tuple(f".{extension}" for extension in VIDEOS.split())


def is_video(name: str) -> bool:
    return name.lower().endswith(_VIDEO_SUFFIXES)


def is_raw(name: str) -> bool:
    return name.lower().endswith(_RAW_SUFFIXES)


def is_picture(name: str) -> bool:
    return name.lower().endswith(_PICTURE_SUFFIXES)
