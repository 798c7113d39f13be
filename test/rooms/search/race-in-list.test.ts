import { expect, test } from 'vitest';
import { listMessage } from '../../../src/rooms/search/list-message.ts';
import { RaceRoom } from '../../router/race/race-room.ts';

test('a race waits in the list only until it is decided', () => {
  const room = new RaceRoom().finish({ claude: 'right', codex: 'wrong', gemini: 'idle' });
  const listed = () => listMessage({ rooms: [{ state: room.state, where: 'here' }], now: 0, mask: String }).text;
  expect(listed()).toContain('Open here · Waiting for a pick');
  room.choose('Reject all').command('pause');
  expect(listed()).toContain('Open here · Paused');
});
