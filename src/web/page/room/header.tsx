import type { JSX } from 'preact';
import { hasVerb } from '../../../router/model/buttons.ts';
import { joinWithDots } from '../../../router/text/format.ts';
import type { RoomSummary } from '../../api-types.ts';
import { ActionButton, Buttons } from '../components/buttons.tsx';
import { placeLabel } from '../labels.ts';

export function RoomHeader({ room, pause }: { room: RoomSummary; pause(this: void): Promise<void> }): JSX.Element {
  const { title, text, buttons } = room.card;
  const about = joinWithDots(placeLabel(room), text.split('\n')[0]);
  const pull = room.pullRequest && /^https?:/.test(room.pullRequest.url) && room.pullRequest;
  const canPause = room.open && !buttons.some((button) => hasVerb(button, 'resume'));
  return (
    <header class="head">
      <a class="back" href="#rooms">
        ‹ Rooms
      </a>
      <div class="about">
        <h1 title={title}>{title}</h1>
        <p title={about}>{about}</p>
      </div>
      {/* Stop comes and goes, so it is first, where no other button moves into its place. */}
      <div class="buttons">
        {pull && (
          <a href={pull.url} target="_blank" rel="noreferrer">
            #{pull.number} {pull.state}
          </a>
        )}
        <Buttons buttons={buttons.slice(0, -1)} />
        {canPause && <ActionButton label="Pause" run={pause} />}
        <Buttons buttons={buttons.slice(-1)} />
      </div>
    </header>
  );
}
