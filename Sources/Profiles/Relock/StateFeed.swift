/// A value whose changes any number of listeners hear, in order.
final class StateFeed<Value: Equatable & Sendable>: Sendable {
  private let state: Locked<(value: Value, listeners: [AsyncStream<Value>.Continuation])>

  init(_ value: Value) { state = Locked((value, [])) }

  deinit { for listener in state.withLock({ $0.listeners }) { listener.finish() } }

  var value: Value { state.withLock { $0.value } }

  /// Starts with the value now.
  func stream() -> AsyncStream<Value> {
    AsyncStream { listener in
      state.withLock { state in
        listener.yield(state.value)
        state.listeners.append(listener)
      }
    }
  }

  func update(_ change: (Value) -> Value) {
    state.withLock { state in
      let value = change(state.value)
      guard value != state.value else { return }
      state.value = value
      state.listeners.removeAll { if case .terminated = $0.yield(value) { true } else { false } }
    }
  }
}
