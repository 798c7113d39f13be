import type { types } from '@slack/bolt';
import type { Attachment, Quote } from '../../../../router/model/chat.ts';
import { shorten } from '../../../cut-text.ts';
import { escapeText } from '../../outbound/markdown.ts';

/** An object of a message that another app may have built, so any field may hold anything. */
export type Part<Field extends PropertyKey = string> = Partial<Record<Field, unknown>>;

/** Collects what one message shows. Every text here is in Slack's syntax, with its tags and entities. */
export interface Reading {
  attachments: Attachment[];
  quotes: Quote[];
  leftOut: string[];
  /** The text of blocks, elements, plain strings and lists of them, each on a line of its own. */
  lines(...values: unknown[]): string;
}

type FieldValues<T> = { [Key in keyof T]-?: unknown extends T[Key] ? never : T[Key] }[keyof T];
type Children<T> = T extends readonly (infer Item)[] ? Item : T extends object ? FieldValues<T> : never;
type Descendants<T, Depth extends 0[] = []> = Depth['length'] extends 12
  ? T
  : T | Descendants<Children<T>, [...Depth, 0]>;
type SdkPart = Extract<Descendants<types.KnownBlock>, { type: string }>;
type FieldOf<T> = T extends unknown ? keyof T : never;

/** A reader for every `type` that the SDK allows anywhere inside a block. */
export type Readers = {
  [Type in SdkPart['type']]: (part: Part<FieldOf<Extract<SdkPart, { type: Type }>>>, reading: Reading) => string;
};

const MAX_NAME_LENGTH = 80;

/** Notes something that agents cannot be given, such as `a canvas (Plan)`. */
export function leaveOut(reading: Reading, what: string, name = ''): void {
  const short = shorten(name.replace(/\s+/g, ' ').trim(), MAX_NAME_LENGTH);
  reading.leftOut.push(short ? `${what} (${short})` : what);
}

export function partOf(value: unknown): Part {
  return typeof value === 'object' && value !== null ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : typeof value === 'number' ? String(value) : '';
}

/** A string in which nothing is a tag. Slack returns some of these with entities and some without. */
export function plain(value: unknown): string {
  return escapeText(decode(stringOf(value)));
}

export function decode(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
}

export function joined(separator: string, ...texts: string[]): string {
  return texts.filter((text) => text.trim() !== '').join(separator);
}

export function linked(label: string, url: unknown): string {
  const address = plain(url);
  return label && address && label !== address ? `${label} (${address})` : label || address;
}

/** Something that is seen rather than read, such as `[button: Open]`. */
export function labelled(kind: string, text: string): string {
  return `[${joined(': ', kind, text)}]`;
}

export function quoted(text: string): string {
  return text && text.replace(/^/gm, '&gt; ');
}
