import type { AgentConfig } from '../agents/agent.ts';
import { rowOf } from '../agents/catalog.ts';
import type { AgentProfile } from '../router/agent.ts';

export function profileOf(agent: AgentConfig): AgentProfile {
  const { name, type, displayName, avatar, prompt, access, price, rateLimit, fallback, announcement } = agent;
  const { levels, driver } = rowOf(type);
  return {
    agent: name,
    type,
    displayName,
    avatar,
    role: prompt,
    // An endpoint is offered no tools.
    access: driver === 'api' ? 'read-only' : access,
    enforced: driver === 'api' || levels !== undefined,
    sessions: driver !== 'exec' && driver !== 'api',
    // By type, because a CLI that borrows one of these protocols need not steer or report money.
    steerable: type === 'claude' || type === 'codex',
    priced: type === 'claude' || (price !== undefined && driver !== 'exec'),
    price,
    rateLimit,
    fallback,
    announcement,
  };
}
