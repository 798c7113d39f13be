/** How long a question must be shown unchanged before it takes an answer. An earlier answer was meant for another. */
export const ANSWER_DELAY_MS = 600;
