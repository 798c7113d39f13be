import type { AgentConfig } from '../../agents/agent.ts';
import { catalogRow, staysAlive, supportedAccess } from '../../agents/catalog/catalog.ts';
import { confinementOf, effectiveAccess, type SandboxHost } from '../../agents/launch/confinement.ts';
import type { AgentProfile } from '../../router/model/agent.ts';

export function profileOf(agent: AgentConfig, host: SandboxHost): AgentProfile {
  const { name, type, displayName, avatar, prompt, access, price, rateLimit, fallback, announcement } = agent;
  const {
    levels,
    driver,
    resumeFlag,
    resumeCommand,
    countsNoTokens,
    steerable = false,
    reportsCost,
  } = catalogRow(type);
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
    // An endpoint is offered no tools.
    access: driver === 'api' ? 'read-only' : level,
    enforced: driver === 'api' || levels !== undefined || mounted,
    ...(driver !== 'api' && { protection: confinement.kind }),
    sessions: staysAlive(type) || Boolean(resumeFlag ?? resumeCommand),
    steerable,
    priced: reportsCost || (price !== undefined && !countsNoTokens),
    price,
    rateLimit,
    fallback,
    announcement,
  };
}
