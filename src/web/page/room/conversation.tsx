import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { RoomSummary } from '../../api-types.ts';
import { scrollBox } from '../components/click-delay.ts';
import type { BotState } from '../state/bot-state.ts';
import { type ConversationItem, searchPattern } from '../state/room-history.ts';
import { ItemView, RunningTurn, tintOf } from './messages.tsx';

/** Only the latest items are rendered, so a room's length does not slow the page. */
const PAGE_SIZE = 100;
const NEAR_END_PX = 40;
const MAX_HIGHLIGHTS = 2000;

interface Props {
  bot: BotState;
  room: RoomSummary;
  items: ConversationItem[];
  speaking: RoomSummary['speaking'];
  search: string;
  /** What to say when there is nothing to show. */
  empty: string;
  /** A counter. Each change of it scrolls back to the end. */
  sent: number;
}

/** Follows the end of the conversation, unless the reader has scrolled up. */
export function Conversation({ bot, room, items, speaking, search, empty, sent }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  /** The first item rendered, while the reader is away from the end. */
  const [pinned, setPinned] = useState<number>();
  const first = pinned ?? Math.max(0, items.length - PAGE_SIZE);
  const view = useRef({ following: true, top: 0, fromEnd: undefined as number | undefined }).current;

  const restoreScroll = (): void => {
    const box = scroller.current;
    if (!box || !(view.following || view.fromEnd !== undefined)) return;
    scrollBox(box, box.scrollHeight - (view.fromEnd ?? 0));
    Object.assign(view, { top: box.scrollTop, fromEnd: undefined });
  };
  const pin = (at: number | undefined): void => {
    view.following = at === undefined;
    setPinned(at);
  };
  const onScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }): void => {
    if (box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX) pin(undefined);
    else if (box.scrollTop < view.top) pin(first);
    view.top = box.scrollTop;
  };
  const showEarlier = (): void => {
    view.fromEnd = scroller.current ? scroller.current.scrollHeight - scroller.current.scrollTop : undefined;
    pin(Math.max(0, first - PAGE_SIZE));
  };

  useLayoutEffect(() => pin(undefined), [sent, search]);
  useLayoutEffect(restoreScroll);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(restoreScroll);
    for (const box of [scroller.current, scroller.current?.firstElementChild]) if (box) observer.observe(box);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => highlight(scroller.current, search), [search, items, first]);

  return (
    <div class="conversation">
      <div class="scroller" ref={scroller} onScroll={onScroll} tabIndex={0} role="region" aria-label="Conversation">
        <div class="column">
          {first > 0 && (
            <button type="button" class="small earlier" onClick={showEarlier}>
              Show earlier ({first.toLocaleString()} more)
            </button>
          )}
          <div role="log">
            {items.slice(first).map((item) => (
              <ItemView key={item.key} item={item} tint={item.type === 'message' ? tintOf(room, item.name) : ''} />
            ))}
          </div>
          {speaking.map((turn) => (
            <RunningTurn key={turn.turn} bot={bot} room={room} turn={turn} />
          ))}
          {items.length + speaking.length === 0 && <p class="nothing">{empty}</p>}
        </div>
      </div>
      {pinned !== undefined && (
        <button type="button" class="small latest" onClick={() => pin(undefined)}>
          ↓ Latest
        </button>
      )}
    </div>
  );
}

/** Marks the matches without touching the elements. Returns the function that unmarks them. */
function highlight(root: HTMLElement | null, search: string): (() => void) | undefined {
  if (!root || search === '' || !('highlights' in CSS)) return undefined;
  const found = new Highlight();
  const pattern = searchPattern(search);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node && found.size < MAX_HIGHLIGHTS; node = walker.nextNode()) {
    for (const { index, 0: match } of node.nodeValue?.matchAll(pattern) ?? []) {
      const range = { startOffset: index, endOffset: index + match.length };
      found.add(new StaticRange({ startContainer: node, endContainer: node, ...range }));
    }
  }
  CSS.highlights.set('found', found);
  return () => void CSS.highlights.delete('found');
}
