import { parseEnv } from '../../../base/env-file.ts';
import { SetupError } from '../../../base/errors.ts';
import type { Environment } from '../../../base/invocation.ts';
import { Network } from '../../../base/network/network.ts';
import { PLATFORM_NAMES, type PlatformInfo } from '../../../base/platforms.ts';
import { hasAnyToken, readApiUrl } from '../../../config/chat-tokens.ts';
import type { BotSetup } from '../../../config/load.ts';
import { readConfigText } from '../../../config/read-text.ts';
import { FORGE_TYPES } from '../../../router/model/pull-request.ts';
import type { Prompts } from './prompts.ts';
import { saveVariables } from './write-files.ts';

interface TokenPrompt<Result> {
  name: string;
  question: string;
  /** The steps that make the token. */
  steps: string[];
  pattern: RegExp;
  /** Shown for input that does not match `pattern`. */
  patternHint: string;
  /** Throws a `SetupError` if the token does not work. */
  check: (token: string) => Promise<Result>;
}

/** Finds or asks for each token, checks it, and keeps it in the `.env`. */
export class TokenCollector {
  readonly network: Network;
  readonly #prompts: Prompts;
  readonly #setup: BotSetup;
  readonly #env: Environment;
  readonly #force: boolean;
  #unsaved: Record<string, string> = {};

  constructor(prompts: Prompts, setup: BotSetup, env: Environment, force = false) {
    this.network = new Network(setup.variables);
    this.#prompts = prompts;
    this.#setup = setup;
    this.#env = env;
    this.#force = force;
  }

  hasAny(platform: PlatformInfo): boolean {
    return hasAnyToken(this.#setup, [platform]);
  }

  isSaved(name: string): boolean {
    return Boolean(this.#saved(name)) && !this.#env[name];
  }

  /** The address that replaces a platform's API. It is saved with the tokens, or a later start would send them elsewhere. */
  apiUrl(platform: PlatformInfo): string | undefined {
    const name = platform.apiUrl.variable;
    const url = readApiUrl(this.#setup, platform);
    if (url && !this.#saved(name)) this.#unsaved[name] = url;
    return url;
  }

  async obtain<Result>(prompt: TokenPrompt<Result>): Promise<Result> {
    const { name, steps } = prompt;
    const prompts = this.#prompts;
    const { envFile, variables, forgeTokens } = this.#setup;
    let token = cleanToken(variables[name] ?? forgeTokens[name] ?? '');
    if (token) {
      const outcome = await this.#check(prompt, token);
      if (!(outcome instanceof SetupError)) return this.#keep(name, token, false).then(() => outcome);
      // The environment would win over whatever is pasted.
      if (this.#env[name]) throw new SetupError(`${outcome.message}\nThe token came from the environment.`);
      if (!prompts.interactive) throw outcome;
      const why = outcome.message.replace(SET_VARIABLE_HINT, '');
      prompts.say('error', why, `A new token replaces the one in ${envFile}.`);
    }
    if (!prompts.interactive) throw new SetupError(`${name} is not set. Put it in the environment, or in ${envFile}.`);
    prompts.say('info', ...steps);
    for (;;) {
      token = await this.#ask(prompt, token);
      const outcome = await this.#check(prompt, token);
      if (!(outcome instanceof SetupError)) return this.#keep(name, token, true).then(() => outcome);
      prompts.say('error', outcome.message.replace(SET_VARIABLE_HINT, '').replace(name, 'that token'));
    }
  }

  /** Writes the tokens to the `.env`. With `--yes`, that happens only once all have been checked. */
  save(): void {
    if (Object.keys(this.#unsaved).length > 0) saveVariables(this.#setup.envFile, this.#unsaved);
    this.#unsaved = {};
  }

  /** Asks for a token. Enter retries the last token, which may work once a scope is added or the network is back. */
  async #ask({ question, pattern, patternHint }: TokenPrompt<unknown>, last: string): Promise<string> {
    const problem = (typed: string): string | undefined =>
      pattern.test(cleanToken(typed) || last) ? undefined : patternHint;
    const text = pattern.test(last) ? `${question}, or press Enter to try the last one again` : question;
    return cleanToken(await this.#prompts.secret(text, problem)) || last;
  }

  #check<Result>({ check }: TokenPrompt<Result>, token: string): Promise<Result | SetupError> {
    return this.#prompts.withSpinner('Checking the token', check(token).catch(catchSetupError));
  }

  async #keep(name: string, token: string, pasted: boolean): Promise<void> {
    const prompts = this.#prompts;
    const { envFile } = this.#setup;
    const old = cleanToken(this.#saved(name) ?? '');
    if (old && old !== token && !pasted && !this.#force) {
      const clash = `The environment and ${envFile} have different values for ${name}.`;
      if (!prompts.interactive)
        throw new SetupError(`${clash} Unset the variable, or add --force to replace the file's.`);
      if (!(await prompts.confirm(`${clash} Replace the file's?`, false))) return;
    }
    this.#unsaved[name] = token;
    // Discord shows a token only once, so it must outlast a Ctrl-C.
    if (prompts.interactive) this.save();
    prompts.say('success', `${name} works${prompts.interactive ? `, and is in ${envFile}` : ''}.`);
  }

  #saved(name: string): string | undefined {
    return parseEnv(readConfigText(this.#setup.envFile) ?? '')[name];
  }
}

/** Advice to set a variable makes no sense at a prompt for its value. */
const SET_VARIABLE_HINT = / (?:Set SLACK_\w+ to|Choose Reset Token) .*$/;

const ASSIGNMENT = new RegExp(
  `^(?:export\\s+)?(?:${[...PLATFORM_NAMES, ...FORGE_TYPES].join('|').toUpperCase()})\\w+\\s*=\\s*`,
);

/** Reduces pasted text to the token. People paste a whole line of a `.env`, or a header's value. */
function cleanToken(pasted: string): string {
  return pasted
    .trim()
    .replace(ASSIGNMENT, '')
    .replace(/^["'“]|["'”]$/g, '')
    .replace(/^(?:Bot|Bearer)\s+/i, '');
}

function catchSetupError(error: unknown): SetupError {
  if (error instanceof SetupError) return error;
  throw error;
}
