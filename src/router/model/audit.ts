import type { PermissionRequest } from './agent.ts';
import type { Person } from './chat.ts';

/** What the audit needs, and no other event tells. Records are stored, so a shape can gain optional fields but never change. */
export type AuditRecord =
  | RequestAnswered
  | QuestionClosed
  /** The check ran on this grant, counted from 0 in the room's `grants`. */
  | { kind: 'check-allowed'; grant: number };

/** Comes before the event `answered`, if there is one. */
export interface RequestAnswered {
  kind: 'request-answered';
  turn: number;
  id: string;
  /** `unattended` was denied by a script, as no person was there. */
  outcome: 'approved' | 'denied' | 'expired' | 'cancelled' | 'unattended' | 'too-long';
  /** Who pressed the button of this request. */
  by?: Person;
  /** What that person wrote with a denial. */
  explanation?: string;
  /** The grant that answered it, counted from 0 in the room's `grants`. */
  grant?: number;
  /** A request that was never posted, and so is in no other event. */
  request?: PermissionRequest;
  task?: number;
}

/** How the question about a check, a held file, a gate, a commit or a push ended. Comes before its post is settled. */
export interface QuestionClosed {
  kind: 'question-closed';
  post: number;
  /** A gate is `void` if what it showed is out of date. */
  outcome: 'approved' | 'denied' | 'cancelled' | 'changes-requested' | 'rejected' | 'void' | 'failed';
  by?: Person;
  reason?: string;
}
