import type { AgentConfig } from '../../agents/agent.ts';
import { catalogRow, keepsSession, supportedAccess } from '../../agents/catalog/catalog.ts';
import { confinementOf, effectiveAccess, type SandboxHost } from '../../agents/launch/confinement.ts';
import type { AgentProfile } from '../../router/model/agent.ts';

export function profileOf(agent: AgentConfig, host: SandboxHost): AgentProfile {
  const { name, type, displayName, avatar, prompt, access, price, rateLimit, fallback, announcement } = agent;
  const row = catalogRow(type);
  const confinement = confinementOf(agent, access, host);
  const level = effectiveAccess(confinement, supportedAccess(type, access) ?? access);
  // The mounts alone make these two levels.
  const mounted = confinement.kind === 'sandbox' && (level === 'read-only' || level === 'auto');
  return {
    agent: name,
    type,
    displayName,
    avatar,
    role: prompt,
    // An endpoint is given no tools.
    access: row.driver === 'api' ? 'read-only' : level,
    enforced: row.driver === 'api' || row.levels !== undefined || mounted,
    ...(row.driver !== 'api' && { protection: confinement.kind }),
    sessions: keepsSession(type),
    steerable: row.steerable ?? false,
    ...(agent.models && { models: agent.models, model: agent.model }),
    price,
    rateLimit,
    fallback,
    announcement,
  };
}
