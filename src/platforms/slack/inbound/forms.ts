import type { types } from '@slack/bolt';
import { z } from 'zod';
import type { Place } from '../../../router/model/chat.ts';
import { type Form, LONGEST_REASON } from '../../../router/model/views.ts';
import type { SlackApi } from '../api.ts';
import { placeOf } from './ids.ts';

const CALLBACK = 'reason';

/** A submission names no channel and no button, so both travel in the modal. It then also outlasts a restart. */
const Origin = z.object({ action: z.string(), channel: z.string(), thread: z.string().optional() });

export const Submission = z
  .object({
    type: z.literal('view_submission'),
    user: z.object({ id: z.string() }),
    view: z.object({
      id: z.string(),
      callback_id: z.literal(CALLBACK),
      private_metadata: z.string(),
      state: z.object({ values: z.object({ reason: z.object({ text: z.object({ value: z.string().nullish() }) }) }) }),
    }),
  })
  .transform(({ user, view }) => {
    const { action, channel, thread } = Origin.parse(JSON.parse(view.private_metadata));
    const text = view.state.values.reason.text.value ?? '';
    return { id: view.id, user: user.id, place: placeOf(channel, thread), action, text };
  });
export type Submission = z.infer<typeof Submission>;

/** Opens a form as a modal. A click's `trigger` works once, and for three seconds. */
export async function openForm(api: SlackApi, trigger: string, { channel, thread }: Place, form: Form): Promise<void> {
  const view: types.ModalView = {
    type: 'modal',
    callback_id: CALLBACK,
    private_metadata: JSON.stringify({ action: form.action, channel, thread } satisfies z.infer<typeof Origin>),
    title: plain(form.title),
    submit: plain('Send'),
    blocks: [
      {
        type: 'input',
        block_id: 'reason',
        label: plain(form.label),
        hint: plain(form.hint),
        element: {
          type: 'plain_text_input',
          action_id: 'text',
          multiline: true,
          max_length: form.longest ?? LONGEST_REASON,
          ...(form.value && { initial_value: form.value }),
          focus_on_load: true,
        },
      },
    ],
  };
  await api((client) => client.views.open({ trigger_id: trigger, view }));
}

function plain(text: string): types.PlainTextElement {
  return { type: 'plain_text', text };
}
