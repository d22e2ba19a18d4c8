export default function* secrets(text) {
  yield* text.match(/\b(?:key|token)_[0-9a-z]{8,}\b/g) ?? [];
}
