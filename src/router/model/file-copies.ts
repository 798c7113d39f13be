import type { SavedFile } from '../state.ts';
import type { Place } from './chat.ts';

/** Why a file of the workspace is posted only if an approver agrees. */
export const SENSITIVE_REASONS = ['ignored', 'secret', 'linked', 'unknown'] as const;
export type SensitiveReason = (typeof SENSITIVE_REASONS)[number];

/** The host's copy of a workspace file. `source` is the file's path there, with links followed. */
export interface FileCopy extends SavedFile {
  held?: { doubt: SensitiveReason; source: string; bytes: number };
}

/** A copy that waits for an approver. Without `seat`, the file belongs to a flow's gate. */
export interface HeldFile {
  post: number;
  place: Place;
  seat?: string;
  source: string;
  copy: SavedFile;
}
