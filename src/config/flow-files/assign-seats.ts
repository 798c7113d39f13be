import { SetupError } from '../../base/errors.ts';
import type { AgentProfile } from '../../router/model/agent.ts';
import { NAME_PATTERN, RESERVED_NAMES } from '../../router/model/settings.ts';
import type { Seat } from '../../router/state.ts';
import { fold } from '../../router/text/names.ts';
import { didYouMean } from '../value-types.ts';

export const ROLES = ['plan', 'review', 'implement'] as const;
export type FlowRoles = Partial<Record<(typeof ROLES)[number], string>>;

/** Finds the seats for a flow's steps: from the room's roster, else among the configured agents. */
export class SeatAssigner {
  readonly #roster: Seat[];
  readonly #agents: AgentProfile[];
  readonly #chosen: Partial<Record<string, Seat>> = {};
  readonly #used = new Map<string, Seat>();

  constructor(roster: Seat[], agents: AgentProfile[], roles: FlowRoles) {
    this.#roster = roster;
    this.#agents = agents;
    for (const role of ROLES) {
      const name = roles[role];
      this.#chosen[role] = name === undefined ? undefined : this.find(name);
      if (name !== undefined && !this.#chosen[role])
        throw new SetupError(`There is no agent called "${name}" to ${role}. ${this.hintFor(name)}`);
    }
  }

  /** The seats that take a step, in the order of their first step. */
  get seats(): Seat[] {
    return [...this.#used.values()];
  }

  /** Finds a seat by its name, an agent's name, or an agent's type, which a file written for another config may use. */
  find(name: string): Seat | undefined {
    const everyone = [...this.#roster, ...this.#agents.map((profile) => ({ ...profile, name: profile.agent }))];
    const wanted = fold(name.replace(/^@/, ''));
    return everyone.find((seat) => fold(seat.name) === wanted) ?? everyone.find(({ type }) => type === wanted);
  }

  hintFor(name: string): string {
    const known = new Set([...this.#roster.map((seat) => seat.name), ...this.#agents.map(({ agent }) => agent)]);
    return didYouMean(name, [...known]);
  }

  /** Whether a person has chosen the agent for this role, which overrides the file. */
  isChosen(role: string): boolean {
    return Object.hasOwn(this.#chosen, role) && this.#chosen[role] !== undefined;
  }

  /**
   * The seat for a role. Nobody reviews their own work: with no other agent, the same one gets a second seat and a
   * session of its own.
   */
  forRole(role: string): Seat[] {
    const planner = this.#chosen.plan ?? this.#roster[0];
    const builder = this.#chosen.implement ?? this.#roster.find(({ access }) => access !== 'read-only') ?? planner;
    if (!planner || !builder) return [];
    if (role !== 'review') return [role === 'implement' ? builder : planner];
    const isAuthor = ({ name }: Seat): boolean => name === planner.name || name === builder.name;
    const reviewer = this.#chosen.review ?? this.#roster.find((seat) => !isAuthor(seat)) ?? planner;
    return [isAuthor(reviewer) ? reviewerSeatFor(reviewer) : reviewer];
  }

  everyone(): Seat[] {
    return this.#roster.length === 1 ? this.#roster.flatMap((seat) => [seat, reviewerSeatFor(seat)]) : this.#roster;
  }

  forCommand(step: string, index: number, command: string[], access: Seat['access']): Seat {
    const free = NAME_PATTERN.test(step) && !RESERVED_NAMES.includes(fold(step)) && !this.find(step);
    const name = free ? step : `step-${index + 1}`;
    return { name, agent: name, type: 'exec', access, enforced: false, sessions: false, command };
  }

  assign(seats: Seat[]): string[] {
    for (const seat of seats) this.#used.set(seat.name, seat);
    return [...new Set(seats.map(({ name }) => name))];
  }
}

function reviewerSeatFor(seat: Seat): Seat {
  return { ...seat, name: `${seat.name.slice(0, 23)}-reviewer`, displayName: undefined, avatar: undefined };
}
