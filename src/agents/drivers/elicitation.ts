import type { QuestionSet } from '../../router/model/inquiry.ts';
import { isPlainName } from '../permissions/requests.ts';
import type { TurnReporter } from './driver.ts';
import { type FormField, type FormValue, formFields, namesSecret } from './form-fields.ts';

/** A request for input, which MCP and ACP define alike. */
export interface Elicitation {
  /** The MCP server that asks, if the agent itself does not. */
  server?: string;
  /** A form, unless it says otherwise. */
  mode?: string | null;
  message: string;
  schema?: unknown;
}

export type ElicitationResult =
  { action: 'accept'; content: Record<string, FormValue> } | { action: 'decline' | 'cancel' };

/** Puts a form to the room, and returns values that fit its schema. The room is told of one that it cannot be shown. */
export async function elicit(
  turn: TurnReporter,
  { server, mode, message, schema }: Elicitation,
  withdrawn: AbortSignal,
): Promise<ElicitationResult> {
  const asker =
    server === undefined ? 'The agent' : isPlainName(server) ? `The MCP server \`${server}\`` : 'An MCP server';
  const decline = (why: string): ElicitationResult => {
    turn.blocked([`${asker} ${why}`]);
    return { action: 'decline' };
  };
  if (mode === 'url') return decline(WANTS_A_PAGE);
  const fields = /form$/i.test(mode ?? 'form') ? formFields(schema) : undefined;
  if (!fields) return decline('asked for input of a kind that Roomful cannot show, so that was declined.');
  const [first, second] = fields;
  // The message of a form with one field says what goes into it.
  const isFreeText = first && !second && first.question.choices.length === 0 && !first.question.number;
  if (fields.some(({ isSecret }) => isSecret) || (isFreeText && namesSecret(message))) return decline(WANTS_A_SECRET);

  const asking = { kind: 'questions' as const, ...(server !== undefined && { server }) };
  const content = first
    ? await fill(turn, { ...asking, intro: message }, fields, withdrawn)
    : await confirm(turn, asking, message, withdrawn);
  if (content === 'invalid')
    return decline(`got no answer that fits its form in ${TRIES} tries, so that was declined.`);
  return content ? { action: 'accept', content } : { action: withdrawn.aborted ? 'cancel' : 'decline' };
}

/** Completes "The agent …". */
export const WANTS_A_SECRET =
  "asked for a secret. That was declined, because chat is no place for one. Set it in the agent's `env` instead.";
const WANTS_A_PAGE =
  'asked for a web page to be opened, as for a login. That was declined, because anyone in the room could use the link. Give the server its login in its own settings instead.';
const TRIES = 3;

type Asking = Omit<QuestionSet, 'questions'>;
type Content = Record<string, FormValue>;

/** A form with no field is a yes or a no. */
async function confirm(
  turn: TurnReporter,
  asking: Asking,
  text: string,
  withdrawn: AbortSignal,
): Promise<Content | undefined> {
  const questions = [{ text, choices: [{ label: 'Yes' }, { label: 'No' }], choicesOnly: true }];
  const answer = await turn.inquire({ ...asking, questions }, withdrawn);
  return answer.kind === 'answered' && answer.answers[0]?.picked[0] === 0 ? {} : undefined;
}

/** Asks again for the fields whose answers do not fit. */
async function fill(
  turn: TurnReporter,
  asking: Asking,
  fields: FormField[],
  withdrawn: AbortSignal,
): Promise<Content | 'invalid' | undefined> {
  const values = new Map<string, FormValue>();
  let open = fields.map((field) => ({ field, question: field.question }));
  for (let tries = 0; tries < TRIES && open.length > 0; tries++) {
    const answer = await turn.inquire({ ...asking, questions: open.map(({ question }) => question) }, withdrawn);
    if (answer.kind !== 'answered') return undefined;
    open = open.flatMap(({ field }, index) => {
      const read = field.read(answer.answers[index] ?? { picked: [] });
      if ('problem' in read)
        return {
          field,
          question: { ...field.question, text: `The form needs ${read.problem}. ${field.question.text}` },
        };
      if (read.value !== undefined) values.set(field.name, read.value);
      return [];
    });
  }
  return open.length > 0 ? 'invalid' : Object.fromEntries(values);
}
