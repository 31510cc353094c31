// Dragging, pinching and swiping, by mouse or by touch.

const SWIPE = 50;

/**
 * @typedef {object} Gestures
 * @property {(dx: number, dy: number) => unknown} pan
 * @property {(factor: number, about: { clientX: number, clientY: number }) => unknown} zoom
 * @property {(step: number) => unknown} swipe
 */

/** @param {HTMLElement} element @param {Gestures} gestures */
export function followGestures(element, { pan, zoom, swipe }) {
  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  /** @type {PointerEvent | null} */
  let start; // of a gesture that has had only one finger

  const shape = () => {
    const [one, other = one] = pointers.values();
    return {
      clientX: (one.clientX + other.clientX) / 2,
      clientY: (one.clientY + other.clientY) / 2,
      spread: Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY),
    };
  };
  element.onpointerdown = (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    start = pointers.size === 1 ? event : null;
  };
  element.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = shape();
    pointers.set(event.pointerId, event);
    const after = shape();
    if (before.spread && after.spread) zoom(after.spread / before.spread, before);
    pan(after.clientX - before.clientX, after.clientY - before.clientY);
  };
  element.onpointerup = element.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId) || !start || event.type !== "pointerup") return;
    const distance = event.clientX - start.clientX;
    if (Math.abs(distance) > SWIPE) swipe(-Math.sign(distance));
  };
  element.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 400), event);
  };
}
