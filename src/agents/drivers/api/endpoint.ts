import type { AgentConfig } from '../../agent.ts';
import { AgentError } from '../../failures.ts';

export interface ApiEndpoint {
  url: string;
  isOpenAi: boolean;
  key?: string;
  /** What to do when the endpoint refuses the key, or the lack of one. */
  keyFix: string;
}

const OPENAI = 'https://api.openai.com';

/** Where an `api` agent's requests go. Only OpenAI gets `OPENAI_API_KEY` unless the config names it. */
export function endpointOf(agent: AgentConfig, env: NodeJS.ProcessEnv): ApiEndpoint {
  const url = agent.baseUrl ?? `${OPENAI}/v1`;
  const isOpenAi = new URL(url).origin === OPENAI;
  const variable = agent.apiKeyEnv ?? (isOpenAi ? 'OPENAI_API_KEY' : undefined);
  if (!variable) {
    const keyFix = `Put the key in Roomful's \`.env\`, and name its variable in \`agents.${agent.name}.api_key_env\`.`;
    return { url, isOpenAi, keyFix };
  }
  const keyFix = `On the host, set \`${variable}\` in Roomful's \`.env\` to a valid key.`;
  const key = (agent.env[variable] ?? env[variable])?.trim();
  // `fetch` would quote such a value in its error.
  if (key && /^[!-~]+$/.test(key)) return { url, isOpenAi, key, keyFix };
  const message = `${variable} ${key ? 'holds a space or a character that no key has' : 'is not set'}.`;
  throw new AgentError({ kind: 'logged-out', message, fix: keyFix });
}
