// The page's elements, for the type check.

/** Falsy children are left out. A number is only ever the 0 of `count && …`. */
type Child = Node | string | number | false | null | undefined | readonly Child[];

type TagOf<Selector> = Selector extends `${infer Tag}.${string}` ? Tag : Selector;
type ElementOf<Selector> = HTMLElementTagNameMap[TagOf<Selector> & keyof HTMLElementTagNameMap];

/** The elements of index.html that are more than an HTMLElement. */
interface ById {
  [id: string]: HTMLElement;
  dialog: HTMLDialogElement;
  viewer: HTMLDialogElement;
  keys: HTMLTemplateElement;
  path: HTMLInputElement;
  kind: HTMLSelectElement;
  status: HTMLSelectElement;
  order: HTMLSelectElement;
}

type GroupElement = HTMLElement & { group: Group };
type Card = HTMLElement & { file: GroupFile };

interface BySelector {
  ".group": GroupElement;
  "#groups .group": GroupElement;
  ".card": Card;
  "#groups .card": Card;
  "button.pick": HTMLButtonElement;
  "dialog[open] [name=carry]": HTMLInputElement;
}

// Whatever else the page looks for is HTML too.
interface ParentNode {
  querySelector<S extends keyof BySelector>(selector: S): BySelector[S] | null;
  querySelector(selector: `${"." | "#" | "[" | "footer "}${string}`): HTMLElement | null;
  querySelectorAll<S extends keyof BySelector>(selector: S): NodeListOf<BySelector[S]>;
}

interface Element {
  closest<S extends keyof BySelector>(selector: S): BySelector[S] | null;
}
