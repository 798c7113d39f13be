const EMOJI =
  /:[a-z0-9_+'-]{1,60}:|\p{Extended_Pictographic}|\p{Emoji_Modifier}|\p{Regional_Indicator}|\u200d|\ufe0f/giu;
const PRAISE = '(?:ok|okay|great|nice|perfect|awesome|cool|lovely|many)';
const THANKS = '(?:thanks|thank you|thankyou|thx|ty|tyvm|cheers)';
const TO_WHOM = '(?:a lot|so much|very much|again|all|both|everyone|folks|team)';
const ONLY_THANKS = new RegExp(`^(?:${PRAISE} )?${THANKS}(?: ${TO_WHOM}){0,2}$`);

/** Whether a message is only thanks or emoji. "ok" and "?" are not: they may well be meant for the agents. */
export function isThanks(text: string): boolean {
  if (text.length > 200 || text.includes('?')) return false;
  const withoutEmoji = text.replace(EMOJI, ' ');
  const words = withoutEmoji.replace(/[\s\p{P}]+/gu, ' ').trim();
  return words === '' ? withoutEmoji !== text : ONLY_THANKS.test(words.toLowerCase());
}

export function isOnlyEmoji(text: string): boolean {
  return isThanks(text) && !/\p{L}/u.test(text.replace(EMOJI, ''));
}
