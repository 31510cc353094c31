// What the routes answer, for the type check. Each part is named after the module that makes it.

interface Gets {
  ids: { keys: string[]; total: number; list: number; at: number | null };
  groups: { groups: Group[] };
  overview: Totals;
  piles: { piles: Pile[]; counting: boolean };
  "folder-bars": { bars: FolderBar[]; counting: boolean };
  "folder-tree": { folders: { path: string; name: string; groups: number; opens: boolean }[]; more: number };
  pairs: { pairs: Pair[]; more: number; counting: boolean };
  steps: { steps: Step[]; undo: Step | null; redo: Step | null; carry: boolean };
  [path: `folders/${string}`]: { folders: string[] };
  [path: `facts/${string}`]: Facts;
  [path: `alignment/${string}`]: Alignment;
  [path: `differences/${string}`]: Differences;
  plan: Plan;
  "plan/progress": Progress;
  work: { work: Work | null };
  quarantine: Quarantine;
  status: Status;
  history: { changes: Change[] };
  [path: `history/${string}`]: ListedChange;
}

/** The routes that make a step in the log of choices, unless they change nothing. */
interface Saves {
  [path: `${Choice}/${string}`]: { step: Step | null };
  carry: { step: Step | null };
  bulk: { step: Step };
  "take-back": { step: Step; later: boolean; cleaned: number };
  redo: { step: Step };
}

interface Posts extends Saves {
  refresh: {};
  "bulk/preview": BulkPreview;
  [path: `work/${string}`]: Work;
}

type Filters = Record<string, string>;

// group_routes.py

interface Group {
  key: string;
  kind: string;
  whole: string | null;
  status: "open" | "decided" | "distinct";
  saving: string;
  has_decision: boolean;
  has_picks: boolean;
  distinct: boolean;
  in_bulk: boolean;
  more: number;
  files: GroupFile[];
}

interface GroupFile {
  id: number;
  folder: string;
  short_folder: string;
  name: string;
  bytes: number;
  size: string;
  width: number | null;
  height: number | null;
  seconds: number | null;
  start: number | null;
  modified: string | null;
  companions: string[];
  protector: string | null;
  notes: string[];
  holds: string[];
  lacks: string[];
  looks: string[];
  outlines: number[][][];
  damaged: string | null;
  fate: "keeper" | "keep" | "remove" | "stays" | "suggested" | "undecided";
  reason: string | null;
  dropped: boolean;
  trouble: Trouble | null;
  image: string | null;
}

type Video = GroupFile & { seconds: number };
type Trouble = "cleaned" | "missing" | "changed";

// overview_routes.py

interface Totals {
  roots: string[];
  scanned: string;
  groups: number;
  decided: number;
  ready: string;
  open: string | null;
  versions: string | null;
  uncounted: number;
  kinds: Bar[];
  skipped: number;
  skips: string[];
  clean: { name: string } | null;
}

interface Bytes {
  name: string;
  ready: number;
  open: number;
  size: string;
}

interface Bar extends Bytes {
  filter: Filters;
}

interface Tally {
  groups: number;
  open: number;
  size: string;
}

interface Pile extends Tally {
  name: "exact" | "lesser" | "holding" | "lookalikes" | "burst" | "inside";
  safe: boolean;
}

// folder_routes.py

interface FolderBar extends Bytes {
  filter: Filters | null;
  opens: boolean;
}

interface Pair extends Tally {
  opens: boolean;
  key: string;
  folders: string[];
  names: string[];
  pictures: string[];
}

// choice_routes.py

type Choice = "keeper" | "frame" | "toggle" | "distinct" | "reset";

interface Step {
  id: number;
  description: string;
  in_bulk: boolean;
  groups: number;
  undone: boolean;
}

// bulk_routes.py

interface BulkRequest {
  action: "accept" | "prefer" | "distinct" | "reset";
  filters: Filters;
  folder: string;
  override: boolean;
}

type BulkPreview = {
  key: string;
  groups: number;
  left: { reason: string; groups: number }[];
  standing: number;
} & (BulkDifference | { unplanned: number });

interface BulkDifference {
  changed: number;
  unchanged: number;
  before: Amount;
  after: Amount;
  spared: number;
  open: number;
  reversed: number;
  now_going: { files: number; first: string } | null;
  now_staying: { files: number; first: string } | null;
  sample: SampleFile[][];
}

interface Amount {
  files: number;
  size: string;
  only: number;
}

interface SampleFile {
  path: string;
  fate: "keep" | "remove" | "stays";
  reason: string | null;
  trouble: Trouble | null;
  picture: string | null;
}

// picture_routes.py

/** Either `failure` or the rest. */
interface Facts {
  failure?: string;
  width?: number;
  height?: number;
  taken?: string | null;
  embedded?: boolean;
}

interface Alignment {
  matrix?: number[] | null;
}

interface Differences {
  words: string[];
  tags: { name: string; ours: string; theirs: string; held: boolean }[];
  failure: string | null;
}

// clean_routes.py

interface Left {
  left: number;
  reasons: string[];
}

interface Plan extends Left {
  key: string;
  summary: string;
  files: number;
  roots: string[];
  warnings: string[];
  versions: number;
  steps: { path: string; keeper: string; what: string }[];
  carry: boolean;
  carried: number;
  carries: { to: string; path: string }[];
  purging: string;
}

/** A clean tells what it left, and an undo has sections. */
type Result = { outcome: string; note: string; complete: boolean } & (
  | Left
  | { sections: (Left & { title: string })[] }
);

type Standing = "blocked" | "away" | "unheld" | "stands" | "undone";

interface Change {
  name: string;
  time: string;
  action: string;
  status: string;
  undoable: boolean;
  purged: boolean;
  folders: string[];
  sources: string[];
  files: number;
  written: number;
  size: string;
  standing: Partial<Record<Standing, number>>;
  unheldVersions: number;
}

interface ListedChange extends Change {
  listed: { path: string; standing: Standing; version: boolean; written: boolean }[];
}

// quarantine_routes.py

interface Amounts {
  files: number;
  size: string;
}

interface Quarantine {
  key: string;
  total: number;
  all: Amounts;
  copies: Amounts;
  last: Amounts;
  photos: SetAside[];
}

interface SetAside {
  id: string;
  change: string;
  time: string;
  cause: "duplicate" | "version" | "edited" | "deleted" | "damaged";
  size: string;
  gone: FilePlace;
  kept: FilePlace | null;
  companions: string[];
}

interface FilePlace {
  folder: string;
  name: string;
  picture: boolean;
}

// status_routes.py

interface Status {
  ok: boolean;
  verdict: string[];
  drives: DriveSafety[];
  problems: Problem[];
  reminders: Problem[];
}

interface DriveSafety {
  name: string;
  role: string;
  is_backup: boolean;
  facts: string[];
  doubt: string | null;
}

interface Problem {
  what: string;
  command: string;
}

// work.py

interface Progress {
  stage: string;
  done: number;
  total: number;
}

type Ended = { id: string; running: false } & ({ error: string } | { result: Result });
type Work = (Progress & { id: string; title: string; running: true }) | Ended;
