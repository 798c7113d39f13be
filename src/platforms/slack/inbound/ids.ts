import type { Place } from '../../../router/model/chat.ts';

export function placeOf(channel: string, thread?: string): Place {
  return { platform: 'slack', channel, ...(thread && { thread }) };
}

export function isDirect(channel: string): boolean {
  return channel.startsWith('D');
}

export function millisecondsOf(ts: string): number {
  const [seconds, fraction = ''] = ts.split('.');
  return Number(seconds) * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3));
}
