import type { Failure } from '../router/model/agent.ts';
import type { AgentConfig } from './agent.ts';
import { catalogRow } from './catalog/catalog.ts';
import * as words from './error-words.ts';

export const FIX_CLOUD_LOGIN =
  "On the host, renew the login to the agent's cloud provider. In the sandbox, its folder must be under `sandbox.read`.";
export const FIX_ACCOUNT =
  "The provider has blocked this account or key. Ask the account's admin, or give the agent another login.";
export const FIX_ACCESS =
  "The provider does not allow this request. Check that the account may use this model, from the host's network and region.";
export const FIX_MODEL =
  "The provider has no such model or address for this account. Check the agent's `model`, and any base URL.";
export const FIX_CERTIFICATE =
  "The endpoint's certificate was refused. Check the host's clock. Behind a company's proxy, name its CA file in `NODE_EXTRA_CA_CERTS` and `SSL_CERT_FILE`.";

/** The advice for causes that lie in the agent's settings, and not in its session or its prompt. */
export const SETTINGS_FIXES: readonly string[] = [FIX_ACCESS, FIX_MODEL, FIX_CERTIFICATE];

/** What to do about a failure whose driver has not said. */
export function adviceFor({ kind, message }: Failure, agent: AgentConfig, sandboxed: boolean): string | undefined {
  const row = catalogRow(agent.type);
  const command = agent.command?.[0] ?? row.command;
  if (kind === 'cut-off')
    return words.FILTERED.test(message)
      ? 'Ask in other words, or ask another agent.'
      : 'Retry, or ask for less in one turn.';
  if (agent.step) return `Check that \`${command}\` works on the host, and the step's \`command\`.`;
  switch (kind) {
    case 'not-installed':
      return row.install && !agent.command
        ? `On the host, run \`${row.install}\`, or give its path as \`agents.${agent.name}.command\`.`
        : `Install it on the host, or correct \`agents.${agent.name}.command\`.`;
    case 'outdated':
      return row.upgrade && `On the host, run \`${row.upgrade}\`.`;
    case 'logged-out':
      return loginAdvice(message, agent, sandboxed);
    case 'out-of-quota':
      return 'Wait for the quota to return, or raise it with the vendor.';
    case 'unavailable':
      return row.driver === 'api'
        ? `Retry in a few minutes. If it lasts, check that the server at \`agents.${agent.name}.base_url\` is up.`
        : "Retry in a few minutes. If it lasts, check the provider's status page and the host's network.";
    case 'timed-out':
      return `If it needs longer, raise \`agents.${agent.name}.timeout\`.`;
    case 'crashed':
      return crashAdvice(message, agent);
    default:
      return undefined;
  }
}

function loginAdvice(message: string, { name, type, command }: AgentConfig, sandboxed: boolean): string {
  const row = catalogRow(type);
  const variable = words.MISSING_VARIABLE.exec(message)?.[1];
  if (variable) return `Put \`${variable}\` in the .env, or under \`agents.${name}.env\`.`;
  if (words.CLOUD_LOGIN.test(message)) return FIX_CLOUD_LOGIN;
  if (words.BLOCKED_ACCOUNT.test(message)) return FIX_ACCOUNT;
  if (sandboxed && (row.loginArgs || !row.login))
    return `The sandbox does not use your own login. On the host, run \`roomful login ${name}\`, or put a key in the .env.`;
  return `On the host, ${row.login ?? `log in to \`${command?.[0] ?? row.command}\``}, as the account that runs Roomful.`;
}

function crashAdvice(message: string, { name, type, command }: AgentConfig): string {
  const row = catalogRow(type);
  if (row.driver === 'plugin') return `If it happens again, check the plugin that adds \`${type}\`.`;
  // What a user's own command prints could mean anything.
  if (type !== 'exec') {
    if (words.BAD_CERTIFICATE.test(message)) return FIX_CERTIFICATE;
    if (words.WRONG_REGION.test(message) || words.statusIn(message) === 403) return FIX_ACCESS;
    if (row.driver === 'api') return `If it happens again, check \`base_url\` and \`model\` under \`agents.${name}\`.`;
    if (words.NO_SUCH_MODEL.test(message) || words.statusIn(message) === 404) return FIX_MODEL;
  }
  return `If it happens again, check that \`${command?.[0] ?? row.command}\` works on the host.`;
}
