import { CLI_TYPES, needsModel } from '../../agents/catalog/catalog.ts';
import { SetupError } from '../../base/errors.ts';
import type { Flow } from '../../router/flows/flow.ts';
import { reviewerFor, secondSeat, sharedSeats } from '../../router/flows/reviewers.ts';
import type { AgentProfile } from '../../router/model/agent.ts';
import { NAME_PATTERN, RESERVED_NAMES } from '../../router/model/settings.ts';
import type { Seat } from '../../router/state.ts';
import { fold } from '../../router/text/names.ts';
import { didYouMean } from '../value-types.ts';

export const ROLES = ['plan', 'review', 'implement'] as const;
export type FlowRoles = Partial<Record<(typeof ROLES)[number], string>>;

/** Finds the seats for a flow's steps: from the room's roster, else among the configured agents. */
export class SeatAssigner {
  readonly roster: Seat[];
  readonly #agents: AgentProfile[];
  readonly #chosen: Partial<Record<string, Seat>> = {};
  readonly #used = new Map<string, Seat>();

  constructor(roster: Seat[], agents: AgentProfile[], roles: FlowRoles) {
    this.roster = roster;
    this.#agents = agents;
    for (const role of ROLES) {
      const name = roles[role];
      this.#chosen[role] = name === undefined ? undefined : this.find(name);
      if (name !== undefined && !this.#chosen[role])
        throw new SetupError(`There is no agent called "${name}" to ${role}. ${this.hintFor(name)}`);
    }
  }

  /**
   * Gives each reviewing step a session of its own, however its agents were named. Returns the seats that take a step, in
   * the order of their first step.
   */
  separateReviewers(flow: Pick<Flow, 'steps' | 'loops'>): Seat[] {
    for (const [index, step] of flow.steps.entries()) {
      for (const author of this.seatsNamed(sharedSeats(flow, index))) {
        const reviewer = reviewerFor(author, flow, index, this.#known);
        this.assign([reviewer]);
        step.seats = step.seats.with(step.seats.indexOf(author.name), reviewer.name);
      }
    }
    return this.seatsNamed(flow.steps.flatMap(({ seats }) => seats));
  }

  /** Finds a seat by its name, an agent's name, or an agent's type, which a file written for another config may use. */
  find(name: string): Seat | undefined {
    const everyone = this.#configured;
    const wanted = fold(name.replace(/^@/, ''));
    return everyone.find((seat) => fold(seat.name) === wanted) ?? everyone.find(({ type }) => type === wanted);
  }

  hintFor(name: string): string {
    const type = fold(name);
    if (CLI_TYPES.includes(type))
      return `Add \`${type}: {${needsModel(type) ? ' model: NAME ' : ''}}\` under \`agents\` in the config, or name another.`;
    return didYouMean(name, [...new Set(this.#configured.map((seat) => seat.name))]);
  }

  /** The agent that a person has chosen for this role, which overrides the file. */
  chosenFor(role: string): Seat | undefined {
    return Object.hasOwn(this.#chosen, role) ? this.#chosen[role] : undefined;
  }

  /** The seat for a role. With no other agent to review, the planner does, in a second seat. */
  forRole(role: string): Seat[] {
    const planner = this.#chosen.plan ?? this.roster[0];
    const builder = this.#chosen.implement ?? this.roster.find(({ access }) => access !== 'read-only') ?? planner;
    if (!planner || !builder) return [];
    if (role !== 'review') return [role === 'implement' ? builder : planner];
    const isAuthor = ({ name }: Seat): boolean => name === planner.name || name === builder.name;
    const reviewer = this.#chosen.review ?? this.roster.find((seat) => !isAuthor(seat)) ?? planner;
    return [isAuthor(reviewer) ? secondSeat(reviewer, 'reviewer', this.#known) : reviewer];
  }

  /** A lone agent gets a second seat, so that there are two views. */
  everyone(role: string): Seat[] {
    if (this.roster.length !== 1) return this.roster;
    return this.roster.flatMap((seat) => [seat, secondSeat(seat, role === 'review' ? 'reviewer' : '2', this.#known)]);
  }

  /** As many seats as `wanted`, given to the agents in turn: `claude`, `codex`, `claude-2` and so on. */
  inTurn(agents: Seat[], wanted: number): Seat[] {
    const turns = Array.from({ length: wanted }, (_, index) => agents[index % agents.length] ?? []).flat();
    const seats: Seat[] = [];
    for (const [index, agent] of turns.entries()) {
      const nth = turns.slice(0, index + 1).filter(({ name }) => name === agent.name).length;
      const busy = [...agents, ...seats].map(({ name }) => name);
      seats.push(nth === 1 ? agent : secondSeat(agent, String(nth), [...seats, ...this.#known], busy));
    }
    return seats;
  }

  /** A seat of the agent that takes no step. It is called `wanted`, with a number if that name is taken. */
  ownSeat(agent: Seat, wanted: string): Seat {
    const others = [...this.#used.values(), ...this.#configured.filter(({ name }) => name !== agent.name)];
    let name = wanted;
    for (let n = 2; others.some((other) => fold(other.name) === name); n++) name = `${wanted}-${n}`;
    return { ...agent, name, displayName: undefined, avatar: undefined, announcement: undefined };
  }

  forCommand(step: string, index: number, command: string[], access: Seat['access']): Seat {
    const free =
      NAME_PATTERN.test(step) && !RESERVED_NAMES.includes(fold(step)) && !this.find(step) && !this.#used.has(step);
    const name = free ? step : `step-${index + 1}`;
    return { name, agent: name, type: 'exec', access, enforced: false, sessions: false, command };
  }

  assign(seats: Seat[]): string[] {
    for (const seat of seats) this.#used.set(seat.name, seat);
    return [...new Set(seats.map(({ name }) => name))];
  }

  seatsNamed(names: string[]): Seat[] {
    return [...new Set(names)].flatMap((name) => this.#used.get(name) ?? []);
  }

  get #configured(): Seat[] {
    return [...this.roster, ...this.#agents.map((profile) => ({ ...profile, name: profile.agent }))];
  }

  get #known(): Seat[] {
    return [...this.#used.values(), ...this.#configured];
  }
}
