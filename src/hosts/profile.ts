import type { AgentConfig } from '../agents/agent.ts';
import { levelFor, rowOf, staysAlive } from '../agents/catalog.ts';
import type { AgentProfile } from '../router/agent.ts';

export function profileOf(agent: AgentConfig): AgentProfile {
  const { name, type, displayName, avatar, prompt, access, price, rateLimit, fallback, announcement } = agent;
  const { levels, driver, resumeFlag, resumeCommand, countsNoTokens } = rowOf(type);
  return {
    agent: name,
    type,
    displayName,
    avatar,
    role: prompt,
    // An endpoint is offered no tools.
    access: driver === 'api' ? 'read-only' : (levelFor(type, access) ?? access),
    enforced: driver === 'api' || levels !== undefined,
    sessions: staysAlive(type) || Boolean(resumeFlag ?? resumeCommand),
    // By type, because a CLI that borrows one of these protocols need not steer or report money.
    steerable: type === 'claude' || type === 'codex',
    priced: type === 'claude' || (price !== undefined && !countsNoTokens),
    price,
    rateLimit,
    fallback,
    announcement,
  };
}
