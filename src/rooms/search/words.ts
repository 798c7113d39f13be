/** In characters. */
const LONGEST_SEARCH = 200;

/** Accents, the vowel points of Hebrew and Arabic, and what has no shape. Other scripts' marks make a different letter. */
const IGNORED = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u0652]|\p{Default_Ignorable_Code_Point}/gu;
/** Letters that Unicode does not take apart. */
const PLAIN: Record<string, string> = { ß: 'ss', ς: 'σ', ı: 'i', ø: 'o', ł: 'l', đ: 'd', æ: 'ae', œ: 'oe', '’': "'" };
const NOT_PLAIN = new RegExp(`[${Object.keys(PLAIN).join('')}]`, 'g');

/** The form in which texts are compared: one case, one Unicode form and no accents. */
export function foldText(text: string): string {
  if (!/[^\p{ASCII}]/u.test(text)) return text.toLowerCase();
  const bare = text.normalize('NFKD').toLowerCase().replace(IGNORED, '');
  // Composed again, so that a Hangul syllable or a kana does not match the start of another.
  return bare.replace(NOT_PLAIN, (letter) => PLAIN[letter] ?? letter).normalize('NFC');
}

export function wordsIn(text: string): string[] {
  return foldText(text).match(/\S+/g) ?? [];
}

export function searchWords(typed: string): string[] | { error: string } {
  const { length } = typed.trim();
  if (length <= LONGEST_SEARCH) return [...new Set(wordsIn(typed))];
  return { error: `That search has ${length} characters, and the limit is ${LONGEST_SEARCH}. Use fewer words.` };
}
