import type { AskPerson } from '../../src/cli/commands/doctor/live/event-checks.ts';
import { parseChannel } from '../../src/cli/commands/doctor/live/parse-channel.ts';
import { runLiveChecks } from '../../src/cli/commands/doctor/live/run-checks.ts';
import { setupWith } from '../../src/config/load.ts';
import { parseConfig } from '../../src/config/parse.ts';
import { TestClock } from './clock.ts';
import { tempFolder } from './folders.ts';

interface RunOptions {
  config?: object;
  env?: object;
  running?: string[];
  ask?: AskPerson;
}

/** Jumps over every wait up to `skipsUpTo`, so that pacing takes no time while deadlines stay real. */
class SkippingClock extends TestClock {
  skipsUpTo = 2000;

  constructor() {
    super();
    const after = this.after;
    this.after = (ms, run) => {
      const cancel = after(ms, run);
      if (ms <= this.skipsUpTo) this.advance(ms);
      return cancel;
    };
  }
}

/** `doctor --live` in this process, beside a fake of its own. The test fails if the run pings anyone. */
export async function liveDoctor<Chat extends { env; pings; channels; people; messages; click; close }>(
  { onTestFinished, expect },
  startFake: (options: { clock }) => Promise<Chat>,
) {
  const clock = new SkippingClock();
  const chat = await startFake({ clock: clock.outside });
  const interrupt = new AbortController();
  onTestFinished(async () => {
    await chat.close();
    expect(chat.pings).toEqual([]);
  });

  async function run(
    channel: string = chat.channels.main,
    { config = {}, env = {}, running = [], ask }: RunOptions = {},
  ) {
    const home = tempFolder();
    const parsed = parseConfig(JSON.stringify(config), `${home}/roomful.yaml`);
    const setup = setupWith({ ROOMFUL_HOME: home, ...chat.env, ...env }, parsed);
    const report = await runLiveChecks(setup, parseChannel(channel), { clock, signal: interrupt.signal, running, ask });
    const { checks } = report;
    return {
      ...report,
      /** The names of the rows with this status. */
      named: (status: string) => checks.filter((check) => check.status === status).map(({ name }) => name),
      /** A row as `status: detail fix`. */
      row: (wanted: string) =>
        checks
          .flatMap(({ name, status, detail, fix = '' }) => (name === wanted ? `${status}: ${detail} ${fix}` : []))
          .join('\n'),
    };
  }
  /** For `ask`: Ctrl-C at the request for a click, which spares a test the rows after `events`. */
  const pressCtrlC = async () => interrupt.abort();
  const clicks = [];
  /** For `ask`: Dana clicks the button that the request names. */
  function click(request: string) {
    const label = /"(.*)"/.exec(request)[1];
    clicks.push(chat.click(chat.people.dana, chat.messages(chat.channels.main).at(-1), label));
    return new Promise<void>(() => {});
  }
  return { clock, chat, run, interrupt, pressCtrlC, click, clicks };
}
