/** `localStorage` lasts; `sessionStorage` goes with the tab. */
type StorageArea = 'localStorage' | 'sessionStorage';

// A browser may forbid storage or have it full. The page then works on, and forgets at a reload.

export function readStored(area: StorageArea, key: string): string {
  try {
    return window[area].getItem(`roomful.${key}`) ?? '';
  } catch {
    return '';
  }
}

export function writeStored(area: StorageArea, key: string, value: string): void {
  try {
    // Not removed first, which another tab would take for a sign-out.
    if (value !== '') return window[area].setItem(`roomful.${key}`, value);
  } catch {}
  try {
    window[area].removeItem(`roomful.${key}`);
  } catch {}
}
