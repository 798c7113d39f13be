import { EXPORT_FORMATS, LISTEN, MODES } from '../model/settings.ts';
import { DIMENSIONS, USAGE_FORMATS } from '../model/usage-report.ts';
import { MAX_ATTEMPTS } from '../race/state.ts';

export interface CommandOption {
  name: string;
  summary: string;
  /** A fixed list of values, or the kind of value. */
  value: readonly string[] | 'agents' | 'agent' | 'team' | 'workspace' | 'number' | 'boolean' | 'budget' | 'text';
  /** Several of the fixed values may be typed, with commas. */
  many?: boolean;
  /** The highest number, if that is not `MAX_ROUNDS`. */
  max?: number;
}

export interface CommandSpec {
  name: string;
  summary: string;
  /** A word that must come before the options. */
  subject?: { name: string; summary: string; value: 'flow' };
  options?: readonly CommandOption[];
  /** What follows the options: free text, a model with or without its agent, or one word. */
  argument?: {
    name: string;
    summary: string;
    value: 'text' | 'agent' | 'seat' | 'model' | readonly string[];
    required: boolean;
  };
  /** Its argument is no prose, so options may also follow it. */
  optionsAnywhere?: boolean;
  /** Sentences begin with its name too, so a mention spells it only if nothing follows the name. */
  argumentsNeedSlash?: boolean;
}

const ROOM_OPTIONS = [
  { name: 'agents', summary: 'Who takes a seat, as in claude,codex or claude:critic', value: 'agents' },
  { name: 'team', summary: 'A team from the config', value: 'team' },
  { name: 'mode', summary: 'Who speaks when nobody is named', value: MODES },
  { name: 'rounds', summary: 'How many times each agent speaks', value: 'number' },
  { name: 'listen', summary: 'Whose plain messages wake the agents', value: LISTEN },
  { name: 'workspace', summary: 'A workspace from the config', value: 'workspace' },
  { name: 'branch', summary: 'A branch of the remote to work on and push to', value: 'text' },
  { name: 'pr', summary: 'A pull request to work on, by its number or address', value: 'text' },
  { name: 'thread', summary: 'Open the room in a new thread', value: 'boolean' },
  { name: 'budget', summary: 'Pause at this cost, as in 5 (dollars), 200k-tokens or 30min', value: 'budget' },
  { name: 'attempts', summary: 'Race this many attempts at the job, and pick one', value: 'number', max: MAX_ATTEMPTS },
] as const;

/** The one table behind the parser, the help and each platform's registration. `end` is also a command by itself. */
export const COMMANDS = [
  {
    name: 'start',
    summary: 'Open a room here',
    options: ROOM_OPTIONS,
    argument: { name: 'topic', summary: 'What the room is for', value: 'text', required: false },
  },
  {
    name: 'run',
    summary: 'Open a room that follows a flow, such as build, review, debate or race',
    subject: { name: 'flow', summary: 'The flow to follow', value: 'flow' },
    options: [
      ...ROOM_OPTIONS,
      { name: 'plan', summary: 'The agent that plans', value: 'agent' },
      { name: 'review', summary: 'The agent that reviews, and judges a race', value: 'agent' },
      { name: 'implement', summary: 'The agent that changes the files', value: 'agent' },
    ],
    argument: {
      name: 'target',
      summary: "What to work on. Without it, the workspace's ROOMFUL.md",
      value: 'text',
      required: false,
    },
  },
  { name: 'status', summary: 'Show who is speaking and what the room has used' },
  { name: 'stop', summary: 'Cancel the turn and clear the queue' },
  { name: 'pause', summary: 'Let the turn finish, then hold the queue' },
  {
    name: 'resume',
    summary: 'Go on after a pause, or reopen the last room here, or the one with this id',
    argument: {
      name: 'id',
      summary: "A room's id or branch. Without it, the room here",
      value: 'text',
      required: false,
    },
    argumentsNeedSlash: true,
  },
  { name: 'retry', summary: 'Run the failed turn again' },
  { name: 'skip', summary: "Drop the failed turn, the wait or an agent's question, and go on" },
  {
    name: 'add',
    summary: 'Give an agent a seat',
    argument: { name: 'agent', summary: 'An agent, or agent:name for a second seat', value: 'agent', required: true },
  },
  {
    name: 'remove',
    summary: "Take an agent's seat away",
    argument: { name: 'agent', summary: 'An agent in this room', value: 'seat', required: true },
  },
  { name: 'agents', summary: 'List the agents, what each may do, and their races' },
  {
    name: 'model',
    summary: "Switch an agent's model for this room",
    argument: {
      name: 'model',
      summary: 'As in opus or claude opus. Without it, the choices',
      value: 'model',
      required: false,
    },
    argumentsNeedSlash: true,
  },
  { name: 'why', summary: 'Explain the last decision on who speaks' },
  {
    name: 'export',
    summary: 'Post the transcript as a file',
    argument: { name: 'format', summary: 'Markdown unless you pick another', value: EXPORT_FORMATS, required: false },
  },
  { name: 'diff', summary: 'Post what the room has changed' },
  { name: 'undo', summary: 'Take back the last turn that changed files' },
  { name: 'redo', summary: 'Put back what the last undo took' },
  { name: 'sync', summary: 'Merge in the base, and what others have pushed to the branch' },
  {
    name: 'usage',
    summary: 'Show what was spent, by person, agent, workspace, channel and day',
    options: [
      { name: 'by', summary: 'The breakdown to show, instead of all five', value: DIMENSIONS, many: true },
      { name: 'format', summary: 'A table unless you pick another', value: USAGE_FORMATS },
    ],
    argument: {
      name: 'period',
      summary: 'Such as today, 7d, 2026-03, 2026-01..2026-03 or all. Without it, 30d',
      value: 'text',
      required: false,
    },
    optionsAnywhere: true,
    argumentsNeedSlash: true,
  },
  {
    name: 'memory',
    summary: 'List the notes that every agent here gets. Change them with add TEXT or remove N',
    argument: { name: 'change', summary: 'add TEXT or remove N. Without it, the list', value: 'text', required: false },
    argumentsNeedSlash: true,
  },
  {
    name: 'list',
    summary: "List this channel's rooms, or find one",
    argument: { name: 'words', summary: 'Words of its topic, people or messages', value: 'text', required: false },
    argumentsNeedSlash: true,
  },
  { name: 'help', summary: 'List the commands' },
  { name: 'end', summary: 'End the room' },
] as const satisfies readonly CommandSpec[];

export type CommandName = (typeof COMMANDS)[number]['name'];
