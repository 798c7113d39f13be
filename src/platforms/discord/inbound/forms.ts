import { type APIModalInteractionResponse, ComponentType, InteractionResponseType, TextInputStyle } from 'discord.js';
import { z } from 'zod';
import { type Form, LONGEST_REASON } from '../../../router/model/views.ts';

const FIELD = 'reason';

/** The components of a submitted modal, read as its text. */
export const SubmittedText = z
  .tuple([z.object({ component: z.object({ custom_id: z.literal(FIELD), value: z.string() }) })])
  .transform(([label]) => label.component.value);

/** The modal takes its button's id, so that a submission is a click with a reason, also after a restart. */
export function modalOf({ action, title, label, hint, value, longest }: Form): APIModalInteractionResponse {
  return {
    type: InteractionResponseType.Modal,
    data: {
      custom_id: action,
      title,
      components: [
        {
          type: ComponentType.Label,
          label,
          description: hint,
          component: {
            type: ComponentType.TextInput,
            custom_id: FIELD,
            style: TextInputStyle.Paragraph,
            max_length: longest ?? LONGEST_REASON,
            ...(value && { value }),
          },
        },
      ],
    },
  };
}
