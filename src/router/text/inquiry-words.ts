import type { Choice } from '../draft.ts';
import { BLANK } from '../model/buttons.ts';
import { type AgentQuestion, type QuestionAnswer, type QuestionSet, valuesOf } from '../model/inquiry.ts';
import type { OpenInquiry } from '../model/open-inquiry.ts';
import { oneLine } from './format.ts';

/** Slack cuts a label at 75 characters. */
const LONGEST_LABEL = 60;
/** Discord takes 25 buttons. The other choices are picked by number. */
const MOST_CHOICE_BUTTONS = 20;
const LONGEST_ECHO = 500;

type Asked = Pick<OpenInquiry, 'call' | 'index' | 'ticked'> & { inquiry: QuestionSet };

/** Marks each further line, so that an agent's text cannot go on as the bot's. */
export function asQuotedLines(text: string): string {
  return text.trim().replace(/\r\n|[\n\r\v\f\u0085\u2028\u2029]/g, '\n> ');
}

/** Who asks what: the first lines of a question's post, which stay when it is settled. */
export function askingWords({ call, inquiry, index }: Asked, verb: 'asks' | 'asked'): string {
  const { questions } = inquiry;
  const { header = '', text = '' } = questions[index] ?? {};
  const which = [questions.length > 1 && `${index + 1} of ${questions.length}`, oneLine(header)].filter(Boolean);
  const intro = index === 0 ? inquiry.intro?.trim() : undefined;
  const words = [intro, intro !== text.trim() && text.trim()].filter(Boolean).join('\n');
  return `${askerName(call.seat, inquiry)} ${verb}${which.length > 0 ? ` (${which.join(', ')})` : ''}: ${asQuotedLines(words)}`;
}

/** The choices in full, unless the buttons say it all. */
export function choiceLines({ choices, multiple }: AgentQuestion): string[] {
  const isPlain =
    choices.length <= MOST_CHOICE_BUTTONS &&
    choices.every(({ label, description }) => fitsButton(label) && !description);
  if (isPlain && !multiple) return [];
  return choices.map(
    ({ label, description }, index) =>
      `${index + 1}. ${asQuotedLines(description ? `${label.trim()} — ${description}` : label)}`,
  );
}

export function howToAnswer({ choices, multiple, choicesOnly, number }: AgentQuestion): string {
  if (number) return `Reply with ${numberWords(number)}.`;
  if (choices.length === 0) return 'Reply with your answer.';
  const own = choicesOnly ? '' : ' or your own words';
  if (multiple) return `Pick any and press Done, or reply with choices such as "1, 2"${own}.`;
  if (choices.length > MOST_CHOICE_BUTTONS) return `Pick one, or reply with its number${own}.`;
  return choicesOnly ? 'Pick one.' : 'Pick one, or reply in your own words.';
}

export function numberWords({ integer, min, max }: NonNullable<AgentQuestion['number']>): string {
  const range = [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`].filter(Boolean);
  return `a ${integer ? 'whole ' : ''}number${range.length > 0 ? ` of ${range.join(' and ')}` : ''}`;
}

export function questionButtons({ choices, multiple, optional }: AgentQuestion, ticked: number[]): (Choice | false)[] {
  const picks = choices.slice(0, MOST_CHOICE_BUTTONS).map(({ label }, index): Choice => {
    const words = fitsButton(label) ? label.trim() : `Choice ${index + 1}`;
    return [ticked.includes(index) ? `✓ ${words}` : words, 'choose', index];
  });
  return [
    ...picks,
    multiple === true && choices.length > 0 && ['Done', 'submit'],
    optional === true && ['Leave blank', 'submit', BLANK],
    ['Skip the question', 'decline'],
  ];
}

/** Completes "Dana …". Typed words are shown whole or not at all, so that no secret is halved before it is masked. */
export function answerWords(question: AgentQuestion, answer: QuestionAnswer): string {
  const { text } = answer;
  if (text !== undefined && (text === '' || text.length > LONGEST_ECHO || /[\n\r]/.test(text)))
    return 'answered in a message';
  const values = valuesOf(question, answer);
  return values.length > 0 ? `answered: ${asQuotedLines(values.join(', '))}` : 'left it blank';
}

/** A question as the transcript has it. The quotation marks keep an agent's words apart from Roomful's. */
export function quotedQuestion({ call, inquiry, index }: Asked): string {
  const { text = '', choices = [] } = inquiry.questions[index] ?? {};
  const asked = JSON.stringify([inquiry.intro !== text && inquiry.intro, text].filter(Boolean).join('\n'));
  const labels = choices.map(({ label }, at) => `${at + 1}. ${JSON.stringify(label)}`);
  return `${askerName(call.seat, inquiry)} asked ${asked}${labels.length > 0 ? `, with the choices ${labels.join(', ')}` : ''}.`;
}

function askerName(seat: string, { server }: QuestionSet): string {
  return server === undefined ? seat : `${seat}'s MCP server ${JSON.stringify(server)}`;
}

function fitsButton(label: string): boolean {
  return label.trim() !== '' && label.length <= LONGEST_LABEL && !/[\n\r]/.test(label);
}
