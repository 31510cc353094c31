// Where the large view looks. The scene is the picture that it was opened on, and every version
// lies in it by a matrix, so that one zoom and one middle hold for all of them.

const MOST_ZOOM = 32;
const CORNERS = [[0, 0], [1, 0], [0, 1], [1, 1]];

export class Scene {
  shape = 1; // width by height
  zoom = 1;
  #bounds = { left: 0, top: 0, right: 1, bottom: 1 }; // of all versions, in fractions of its sides
  #x = 0.5;
  #y = 0.5;

  /**
   * Makes room for a version that shows more. A view that is zoomed stays as it is.
   * @param {DOMMatrix} matrix
   */
  include(matrix) {
    if (this.zoom > 1) return;
    const points = CORNERS.map(([x, y]) => matrix.transformPoint({ x, y }));
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    const { left, top, right, bottom } = this.#bounds;
    this.#bounds = {
      left: Math.min(left, ...xs),
      top: Math.min(top, ...ys),
      right: Math.max(right, ...xs),
      bottom: Math.max(bottom, ...ys),
    };
  }

  /** The scene's size on the screen. @param {DOMRect} pane */
  #size(pane) {
    const { left, top, right, bottom } = this.#bounds;
    const fitted = Math.min(pane.width / (right - left), (pane.height * this.shape) / (bottom - top));
    return { width: fitted * this.zoom, height: (fitted * this.zoom) / this.shape };
  }

  /** @param {DOMRect} pane @param {number} dx @param {number} dy */
  pan(pane, dx, dy) {
    const { width, height } = this.#size(pane);
    const { left, top, right, bottom } = this.#bounds;
    /** @param {number} value @param {number} from @param {number} to */
    const within = (value, from, to) => {
      const margin = (to - from) / 2 / this.zoom;
      return Math.max(from + margin, Math.min(to - margin, value));
    };
    this.#x = within(this.#x - dx / width, left, right);
    this.#y = within(this.#y - dy / height, top, bottom);
  }

  /**
   * About a point that is this far from the pane's middle.
   * @param {DOMRect} pane
   * @param {number} factor
   * @param {number} [dx]
   * @param {number} [dy]
   */
  zoomBy(pane, factor, dx = 0, dy = 0) {
    const before = this.zoom;
    this.zoom = Math.max(1, Math.min(MOST_ZOOM, before * factor));
    const growth = this.zoom / before - 1;
    this.pan(pane, -dx * growth, -dy * growth);
  }

  /** For a version that is not aligned: as large as fits, in the middle. @param {number} shape */
  centred(shape) {
    const [x, y] = [Math.min(1, shape / this.shape), Math.min(1, this.shape / shape)];
    return new DOMMatrix([x, 0, 0, y, (1 - x) / 2, (1 - y) / 2]);
  }

  /** @param {DOMRect} pane @param {HTMLImageElement} image @param {DOMMatrix} matrix */
  place(pane, image, matrix) {
    if (!pane.width || !pane.height) return;
    this.pan(pane, 0, 0);
    const { width, height } = this.#size(pane);
    image.style.transform = new DOMMatrix()
      .translate(pane.width / 2, pane.height / 2)
      .scale(width, height)
      .translate(-this.#x, -this.#y)
      .multiply(matrix)
      .scale(1 / image.naturalWidth, 1 / image.naturalHeight)
      .toString();
  }
}
