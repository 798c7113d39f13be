import { isChecking, isRunning } from '../../router/activity.ts';
import { isAtWork } from '../../router/jobs/job.ts';
import { type Activity, activityWords, progressOf } from '../../router/jobs/progress.ts';
import { openRace } from '../../router/race/state.ts';
import type { OutboxItem, RoomState } from '../../router/state.ts';
import { UNTIL_RESTART } from '../../router/text/card.ts';
import { duration, joinWithDots } from '../../router/text/format.ts';
import type { RoomDeps } from './room-deps.ts';
import type { TurnProgress } from './turn-progress.ts';

const FIRST_DRAW_MS = 1500;
const EDIT_MS = 3000;
/** The wait between edits when only the elapsed time has changed. */
const QUIET_EDIT_MS = 15_000;

/** Posts a job's progress message once a turn or the check is slow, and edits it for as long as the job is at work. */
export class JobProgress {
  readonly #deps: RoomDeps;
  readonly #turns: () => TurnProgress[];
  #drawn = { signature: '', at: 0 };
  /** The next draw, and what it was set for. */
  #timer: { subject: string; cancel(): void } | undefined;
  #halted = false;

  constructor(deps: RoomDeps, turns: () => TurnProgress[]) {
    this.#deps = deps;
    this.#turns = turns;
  }

  sync(): void {
    const { loop, sender } = this.#deps;
    const subject = this.#halted || sender.platform.stream ? undefined : subjectOf(loop.state);
    if (subject === this.#timer?.subject) return;
    this.#timer?.cancel();
    this.#timer = undefined;
    if (subject !== undefined) this.#schedule(subject);
  }

  halt(): void {
    const { background, services } = this.#deps;
    if (services.drain.active && this.#timer) background.add(this.#leave());
    this.#halted = true;
    this.sync();
  }

  /** The message stays up while the bot is down, and would otherwise say that an agent is working. */
  async #leave(): Promise<void> {
    const { loop, outbox, sender } = this.#deps;
    const post = loop.state.job?.progress;
    if (post === undefined || loop.state.turns.some(({ dispatched }) => dispatched)) return;
    const isOwed = (item: OutboxItem): boolean => item.id === post || ('post' in item && item.post === post);
    await loop.waitUntil((state) => !state.outbox.some(isOwed), sender.closing);
    if (loop.state.job?.progress === post)
      await outbox.leaveProgress(post, progressOf(loop.state, post, { text: UNTIL_RESTART }));
  }

  #schedule(subject: string): void {
    const { loop, background, services } = this.#deps;
    const drawAndGoOn = async (): Promise<void> => {
      await this.#draw();
      if (this.#timer === timer) this.#schedule(subject);
    };
    const ms = loop.state.job?.progress === undefined ? FIRST_DRAW_MS : EDIT_MS;
    const timer = { subject, cancel: services.clock.after(ms, () => background.add(drawAndGoOn())) };
    this.#timer = timer;
  }

  async #draw(): Promise<void> {
    const { loop, outbox, sender, services } = this.#deps;
    const { state } = loop;
    const post = state.job?.progress;
    const at = services.clock.monotonic();
    const turns = this.#turns().flatMap((turn) => turn.status() ?? []);
    const signature = JSON.stringify([
      post,
      state.job?.notes.at(-1),
      activityWords(state),
      state.race?.attempts.map(({ stage }) => stage.kind),
      turns.map((turn) => turn.signature),
    ]);
    const draw = (): Activity => {
      const drawn = turns.map((turn) => turn.draw());
      const lines = [...(isChecking(state) ? [this.#checkWords()] : []), ...drawn.map(({ text }) => text)];
      // Several agents' text cannot share one block.
      return {
        text: lines.join('\n') || (state.turns.length > 0 ? 'Working' : activityWords(state)),
        code: drawn.length === 1 ? drawn[0]?.code : undefined,
      };
    };
    if (post === undefined) {
      // Progress is posted faster than it may be removed, so on a busy bot stale messages would pile up.
      if (sender.removalsAreBehind || (state.turns.length > 0 && turns.length === 0)) return;
      return loop.submitUntilStored({ type: 'slow', activity: draw() });
    }
    const isTimeDue = isRunning(state) && at - this.#drawn.at >= QUIET_EDIT_MS;
    if (signature === this.#drawn.signature && !isTimeDue) return;
    if (await outbox.showProgress(post, progressOf(state, post, draw()))) this.#drawn = { signature, at };
  }

  #checkWords(): string {
    const { loop } = this.#deps;
    return joinWithDots(activityWords(loop.state), duration(loop.now() - loop.state.activeAt));
  }
}

/** What the next draw is for: the message, or until there is one, the work that may turn out slow. */
function subjectOf(state: RoomState): string | undefined {
  const { job, turns, tasks } = state;
  if (!isAtWork(state) || turns.some(({ progress }) => progress !== undefined)) return undefined;
  if (job?.progress !== undefined) return `post ${job.progress}`;
  if (openRace(state)) return 'race';
  if (turns.length > 0) return `turn ${state.turnsBegun}`;
  const task = tasks.find(({ op }) => op === 'check' || op === 'prepare');
  return task && `task ${task.id}`;
}
