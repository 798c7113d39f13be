import { commandHint, type Invocation } from '../../../base/invocation.ts';
import { CHAT_PLATFORMS, idPattern } from '../../../base/platforms.ts';
import { PLATFORM_LOADERS } from '../../../bot/platforms.ts';
import { hasAnyToken, whereLooked } from '../../../config/chat-tokens.ts';
import type { Config } from '../../../config/config.ts';
import type { BotSetup } from '../../../config/load.ts';
import { type Finding, failed, orFailed, warning } from '../../../platforms/doctor-findings.ts';

type Allow = Config['allow'];
type ChatPlatform = (typeof CHAT_PLATFORMS)[number];

/** Checks each platform's tokens, and that `allow` admits someone. `allow` is undefined if the config did not load. */
export async function checkPlatforms(invocation: Invocation, setup: BotSetup, allow?: Allow): Promise<Finding[]> {
  const init = commandHint(invocation, 'init');
  if (!hasAnyToken(setup)) {
    const fix = `Run ${init}. A room in the terminal needs no token: ${commandHint(invocation, 'chat')}.`;
    return [failed('tokens', `None is set. ${whereLooked(setup)}`, fix)];
  }
  const groups = await Promise.all(CHAT_PLATFORMS.map((platform) => checkPlatform(platform, setup, allow)));
  const nobody = failed('allow', 'It is empty, so nobody is admitted.', `Add your id to it, or run ${init}.`);
  return [...groups.flat(), ...(allow?.length === 0 ? [nobody] : [])];
}

async function checkPlatform(platform: ChatPlatform, setup: BotSetup, allow?: Allow): Promise<Finding[]> {
  const { name, label } = platform;
  const check = async (): Promise<Finding[]> => PLATFORM_LOADERS[name](setup)?.check() ?? [];
  const findings = await orFailed(name, check());
  if (findings.length === 0) return [{ name, status: 'off', detail: 'no token is set' }];
  const ids = idPattern('member', [platform]);
  const hasNoId = Array.isArray(allow) && allow.length > 0 && !allow.some((id) => ids.test(id));
  return hasNoId ? [...findings, warning('allow', `It has no ${label} id, so nobody there is admitted.`)] : findings;
}
