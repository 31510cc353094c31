// The outline of where a photo lies in another picture.

const SVG = "http://www.w3.org/2000/svg";

/**
 * `matrix` takes fractions of the picture's sides to the drawing's units.
 * @param {GroupFile} file
 * @param {DOMMatrix} matrix
 */
export function outlines(file, matrix) {
  const drawing = document.createElementNS(SVG, "svg");
  drawing.classList.add("outline");
  drawing.ariaHidden = "true";
  for (const corners of file.outlines) {
    const points = corners.map(([x, y]) => matrix.transformPoint({ x, y }));
    const polygon = drawing.appendChild(document.createElementNS(SVG, "polygon"));
    polygon.setAttribute("points", points.map(({ x, y }) => `${x},${y}`).join(" "));
  }
  return drawing;
}

/**
 * It is fitted into its box as the thumbnail is.
 * @param {GroupFile} file
 * @param {Facts} [facts]
 */
export function thumbOutlines(file, { width, height } = {}) {
  if (!file.outlines.length || !width || !height) return null;
  const drawing = outlines(file, new DOMMatrix().scale(width, height));
  drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  return drawing;
}
