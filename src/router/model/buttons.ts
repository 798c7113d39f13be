import type { Button } from './views.ts';

export const VERBS = [
  'approve',
  'allow',
  'turn',
  'deny',
  'retry',
  'skip',
  'continue',
  'send',
  'stop',
  'cancel',
  'resume',
  'end',
  'thread',
  'replace',
  'swap',
  'transcript',
  'pass',
  'revise',
  'reject',
  'commit',
  'push',
  'confirm',
  'dismiss',
  'wait',
  'move',
  'show',
] as const;

export type Verb = (typeof VERBS)[number];

/** What a button does. `ref` ties it to one question, turn or message, so that a late click cannot hit another. */
export interface ButtonAction {
  verb: Verb;
  room: string;
  ref?: number;
  /** Which of a question's several buttons of one kind. */
  choice?: number;
}

const STYLES: Partial<Record<Verb, Button['style']>> = {
  approve: 'primary',
  retry: 'primary',
  continue: 'primary',
  pass: 'primary',
  commit: 'primary',
  deny: 'danger',
  reject: 'danger',
};

export function button(label: string, { verb, room, ref, choice }: ButtonAction): Button {
  const action = [verb, room, ref, choice].filter((part) => part !== undefined).join(':');
  const style = STYLES[verb];
  return style ? { label, action, style } : { label, action };
}

export function parseAction(text: string): ButtonAction | undefined {
  const [, name, room, ref, choice] = /^([a-z]+):([\w-]+)(?::(\d+))?(?::(\d+))?$/.exec(text) ?? [];
  const verb = VERBS.find((each) => each === name);
  if (!verb || !room) return undefined;
  return { verb, room, ...(ref && { ref: Number(ref) }), ...(choice && { choice: Number(choice) }) };
}

const FOR_APPROVERS: Verb[] = ['approve', 'allow', 'turn', 'deny', 'pass', 'revise', 'reject', 'commit', 'push'];

export function needsApprover({ verb }: ButtonAction): boolean {
  return FOR_APPROVERS.includes(verb);
}

/** The `choice` of a Deny that a script gave because no person was there. It is not remembered for the room. */
export const UNATTENDED = 1;

/** The `choice` of a Retry that leaves the earlier messages out of the prompt. */
export const WITHOUT_HISTORY = 1;
