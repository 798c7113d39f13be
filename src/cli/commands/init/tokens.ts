import { parseEnv } from '../../../base/env-file.ts';
import { SetupError } from '../../../base/errors.ts';
import type { Environment } from '../../../base/invocation.ts';
import type { PlatformInfo } from '../../../base/platforms.ts';
import { PLATFORM_NAMES } from '../../../base/platforms.ts';
import { hasAnyToken, readApiUrl } from '../../../config/chat-tokens.ts';
import type { BotSetup } from '../../../config/load.ts';
import { readConfigText } from '../../../config/read-text.ts';
import type { Prompts } from './prompts.ts';
import { saveVariables } from './write-files.ts';

interface Wanted<Result> {
  name: string;
  question: string;
  /** Where the token is made. */
  steps: string[];
  shape: RegExp;
  /** What to say of something that lacks the shape. */
  misfit: string;
  /** Throws a `SetupError` if the token does not work. */
  check: (token: string) => Promise<Result>;
}

/** Finds or asks for each token, checks it, and keeps it in the `.env`. */
export class TokenCollector {
  readonly #talk: Prompts;
  readonly #setup: BotSetup;
  readonly #env: Environment;
  readonly #force: boolean;
  #unsaved: Record<string, string> = {};

  constructor(talk: Prompts, setup: BotSetup, env: Environment, force = false) {
    this.#talk = talk;
    this.#setup = setup;
    this.#env = env;
    this.#force = force;
  }

  hasAny(platform: PlatformInfo): boolean {
    return hasAnyToken(this.#setup, [platform]);
  }

  /** Another address for a platform. It is kept with the tokens, or a later start would send them elsewhere. */
  apiUrl(platform: PlatformInfo): string | undefined {
    const name = platform.apiUrl.variable;
    const url = readApiUrl(this.#setup, platform);
    if (url && !this.#saved(name)) this.#unsaved[name] = url;
    return url;
  }

  async obtain<Result>(wanted: Wanted<Result>): Promise<Result> {
    const { name, steps } = wanted;
    const talk = this.#talk;
    const { envFile, variables } = this.#setup;
    let token = clean(variables[name] ?? '');
    if (token) {
      const outcome = await this.#try(wanted, token);
      if (!(outcome instanceof SetupError)) return this.#keep(name, token, false).then(() => outcome);
      // The environment would win over whatever is pasted.
      if (this.#env[name]) throw new SetupError(`${outcome.message}\nThe token came from the environment.`);
      if (!talk.interactive) throw outcome;
      talk.say('error', outcome.message.replace(SET_IT, ''), `A new token replaces the one in ${envFile}.`);
    }
    if (!talk.interactive) throw new SetupError(`${name} is not set. Put it in the environment, or in ${envFile}.`);
    talk.say('info', ...steps);
    for (;;) {
      token = await this.#ask(wanted, token);
      const outcome = await this.#try(wanted, token);
      if (!(outcome instanceof SetupError)) return this.#keep(name, token, true).then(() => outcome);
      talk.say('error', outcome.message.replace(SET_IT, '').replace(name, 'that token'));
    }
  }

  /** Nothing is saved unattended until all has been checked. */
  save(): void {
    if (Object.keys(this.#unsaved).length > 0) saveVariables(this.#setup.envFile, this.#unsaved);
    this.#unsaved = {};
  }

  /** The last token may work once a scope has been added, or the network is back. */
  async #ask({ question, shape, misfit }: Wanted<unknown>, last: string): Promise<string> {
    const problem = (typed: string): string | undefined => (shape.test(clean(typed) || last) ? undefined : misfit);
    const words = shape.test(last) ? `${question}, or press Enter to try the last one again` : question;
    return clean(await this.#talk.secret(words, problem)) || last;
  }

  #try<Result>({ check }: Wanted<Result>, token: string): Promise<Result | SetupError> {
    return this.#talk.withSpinner('Checking the token', check(token).catch(refusal));
  }

  async #keep(name: string, token: string, pasted: boolean): Promise<void> {
    const talk = this.#talk;
    const { envFile } = this.#setup;
    const old = clean(this.#saved(name) ?? '');
    if (old && old !== token && !pasted && !this.#force) {
      const clash = `The environment and ${envFile} have different values for ${name}.`;
      if (!talk.interactive) throw new SetupError(`${clash} Unset the variable, or add --force to replace the file's.`);
      if (!(await talk.confirm(`${clash} Replace the file's?`, false))) return;
    }
    this.#unsaved[name] = token;
    // Discord shows a token only once, so it must outlast a Ctrl-C.
    if (talk.interactive) this.save();
    talk.say('success', `${name} works${talk.interactive ? `, and is in ${envFile}` : ''}.`);
  }

  #saved(name: string): string | undefined {
    return parseEnv(readConfigText(this.#setup.envFile) ?? '')[name];
  }
}

/** Advice to set a variable makes no sense at a prompt for its value. */
const SET_IT = / (?:Set SLACK_\w+ to|Choose Reset Token) .*$/;

const ASSIGNMENT = new RegExp(`^(?:export\\s+)?(?:${PLATFORM_NAMES.join('|').toUpperCase()})\\w+\\s*=\\s*`);

/** People paste a whole line of a `.env`, or a header's value. */
function clean(pasted: string): string {
  return pasted
    .trim()
    .replace(ASSIGNMENT, '')
    .replace(/^["'“]|["'”]$/g, '')
    .replace(/^(?:Bot|Bearer)\s+/i, '');
}

function refusal(error: unknown): SetupError {
  if (error instanceof SetupError) return error;
  throw error;
}
