/**
 * Makes a double click on a button that changes something count once. By the second click the page may have moved
 * on, so it is stopped wherever it lands.
 */
export function ignoreDoubleClicks(): void {
  let beganWithChange = false;
  function onClick(event: MouseEvent) {
    if (event.detail <= 1) {
      beganWithChange = event.target instanceof Element && event.target.closest("[data-changes]") !== null;
    } else if (beganWithChange) {
      event.preventDefault();
      event.stopPropagation();
    }
  }
  addEventListener("click", onClick, { capture: true });
}
