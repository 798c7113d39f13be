/** `localStorage` lasts; `sessionStorage` goes with the tab. */
type Shelf = 'localStorage' | 'sessionStorage';

// A browser may forbid storage or have it full. The page then works on, and forgets at a reload.

export function readStored(shelf: Shelf, key: string): string {
  try {
    return window[shelf].getItem(`roomful.${key}`) ?? '';
  } catch {
    return '';
  }
}

export function writeStored(shelf: Shelf, key: string, value: string): void {
  try {
    // Not removed first, which another tab would take for a sign-out.
    if (value !== '') return window[shelf].setItem(`roomful.${key}`, value);
  } catch {}
  try {
    window[shelf].removeItem(`roomful.${key}`);
  } catch {}
}
