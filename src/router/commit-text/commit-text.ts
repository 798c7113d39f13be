import type { Draft } from '../draft.ts';
import type { Access } from '../model/agent.ts';
import type { Person } from '../model/chat.ts';
import type { Changes } from '../model/workspace.ts';
import type { RoomState } from '../state.ts';

/** An undo may return to an earlier draft, whose text is then used again. */
const TEXTS_KEPT = 5;

/** In characters, of a commit message and of a title with its summary. A field of Slack's forms holds no more. */
export const LONGEST_TEXT = 3000;
export const LONGEST_TITLE = 200;

export interface PullText {
  title: string;
  summary: string;
}

/** What a commit, and the pull request that it may open, will say. The credits are added at the click. */
export interface CommitText {
  /** The draft that it describes, and later the commit. */
  of: string;
  /** The last turn whose changes it covers. */
  basis?: number;
  message: string;
  /** Without one of its own, a pull request takes the message's words. */
  pull?: PullText;
  /** The message is made from the changed files. If an agent was to write it, `because` says why none did. One that was `unasked` still may be. */
  plain?: { because?: string; unasked?: true };
  /** The author has had its one further try after a refusal. */
  askedAgain?: true;
}

export type TextPart = 'message' | 'description';

/** What a person last typed into each form since the last commit. A `late` text came after its offer had closed. */
export type TypedTexts = Partial<Record<TextPart, { text: string; late?: boolean }>>;

/** What a describing turn is asked for. */
export interface TextRequest {
  of: string;
  changes: Changes;
  parts: TextPart[];
  /** The plain subject of a commit that is also a merge. */
  merge?: string;
  /** An earlier message, and what the repository's hook said of it. */
  refused?: { message: string; output: string };
}

/** A turn that changed files, and who asked for it. */
export interface Contribution {
  turn: number;
  seat: string;
  /** The agent's public name, as it was then. */
  agent?: string;
  /** Absent where Roomful wrote the file from the agent's reply. */
  access?: Access;
  people: Person[];
  committed?: boolean;
  /** The remote has its changes, so it outlasts a move to another worker. */
  pushed?: true;
}

/** What the repository expects of a commit and a pull request. Both are others' words. */
export interface CommitStyle {
  /** The latest first. */
  messages: string[];
  template?: string;
}

/** The text of a draft or a commit. */
export function textOf({ work }: RoomState, of: string | undefined): (CommitText & { pull: PullText }) | undefined {
  const text = work.commitTexts?.find((each) => each.of === of);
  return text && { ...text, pull: pullOf(text) };
}

export function pullOf({ pull, message }: CommitText): PullText {
  return pull ?? splitPull(message);
}

/** A pull request's text as people read and edit it: the title is the first line. */
export function joinPull({ title, summary }: PullText): string {
  return `${title}\n\n${summary}`.trimEnd();
}

export function splitPull(text: string): PullText {
  const [title = '', ...rest] = text.split('\n');
  return { title, summary: rest.join('\n').replace(/^\n+/, '') };
}

export function storeText(draft: Draft, text: CommitText, replaces = text.of): void {
  const others = (draft.state.work.commitTexts ?? []).filter(({ of }) => of !== text.of && of !== replaces);
  draft.changeWork({ commitTexts: [...others, text].slice(-TEXTS_KEPT) });
}

export function changeText(draft: Draft, of: string, change: Partial<CommitText>): void {
  const text = draft.state.work.commitTexts?.find((each) => each.of === of);
  if (text) storeText(draft, { ...text, ...change }, of);
}

export function forgetText(draft: Draft, of: string): void {
  draft.changeWork({ commitTexts: draft.state.work.commitTexts?.filter((each) => each.of !== of) });
}
