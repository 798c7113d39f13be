import type { DriverTurn, Message } from './types.ts';

export type PluginCall =
  | { op: 'load' }
  | { op: 'middleware'; message: Message }
  | { op: 'drive'; type: string; turn: Omit<DriverTurn, 'signal' | 'usage' | 'checklist'> };

/** A message to a plugin's thread. An `abort` is answered with `aborted`, which shows that the thread still runs. */
export type ThreadRequest = { id: number } & (PluginCall | { op: 'abort' });

/** A message from a plugin's thread. A `value` is the plugin's own, and has not been checked. */
export type ThreadResponse =
  | { id: number; type: 'text' | 'usage' | 'checklist' | 'done'; value: unknown }
  | { id: number; type: 'threw'; thrown: ThrownError }
  | { id: number; type: 'aborted' }
  /** Thrown outside any call, as from a timer. */
  | { id?: undefined; type: 'stray'; thrown: ThrownError };

export interface ThrownError {
  name: string;
  /** The error's message, which may quote a chat message. */
  message: string;
  /** The first frame of the stack. */
  at?: string;
}

export interface PluginExports {
  types: string[];
  middleware: boolean;
}
