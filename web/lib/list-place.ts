// Where the user was in a list when they opened one of its items, so that going back leads there.

interface Place {
  href: string;
  scrollY: number;
}

const STORAGE_KEY = "stretto-list-place";

const stored = (): Place | null => JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null");

/** Notes the place at each click on a link in a page, which comes before the move to its target. */
export function noteListPlaces(): void {
  function onClick({ target }: MouseEvent) {
    if (!(target instanceof Element && target.closest("main a:not(.back)"))) return;
    const place: Place = { href: location.pathname + location.search, scrollY };
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(place));
  }
  addEventListener("click", onClick, { capture: true });
}

/** A list's address, with the filters and the page that it was left at. */
export function listHref(section: string): string {
  const href = stored()?.href;
  return href?.startsWith(`/${section}?`) ? href : `/${section}`;
}

/** How far down the present page was left, if one of its items is what the user comes from. */
export function scrollAfter(previousPath: string): number {
  const place = stored();
  const isBack =
    previousPath.startsWith(`${location.pathname}/`) && place?.href === location.pathname + location.search;
  return isBack ? place.scrollY : 0;
}
