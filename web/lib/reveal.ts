/** As in layout.css: below this width, the details stand under what they are about. */
const STACKED = "(width < 960px)";

/** Scrolls an element to the top of a narrow window, where the details of a tap would otherwise be out of sight. */
export function reveal(element: Element | null): void {
  if (matchMedia(STACKED).matches) element?.scrollIntoView({ block: "start" });
}
