/// The records under a prefix, read in batches from one snapshot.
public struct RecordSequence: AsyncSequence, Sendable {
  let access: StoreAccess
  let prefix: String

  /// Holds the snapshot until it ends or is dropped.
  public struct AsyncIterator: AsyncIteratorProtocol {
    fileprivate let sequence: RecordSequence
    private var held: HeldView?
    private var batch: ArraySlice<Record> = []
    private var lastKey: String?
    private var hasEnded: Bool = false

    fileprivate init(_ sequence: RecordSequence) { self.sequence = sequence }

    /// The next record, or nil after the last.
    public mutating func next() async throws -> Record? {
      if batch.isEmpty && !hasEnded {
        let (view, records) = try await offload { [sequence, held, lastKey] in
          try sequence.batch(from: held, after: lastKey)
        }
        hasEnded = records.isEmpty
        (held, batch, lastKey) = (hasEnded ? nil : view, records[...], records.last?.key)
      }
      // What was read ahead is not handed out once the store is locked or the session is over.
      if !batch.isEmpty {
        if let refusal = sequence.access.scope.knownRefusal?() { throw refusal }
        _ = try sequence.access.store.engine()
      }
      return batch.popFirst()
    }
  }

  /// Starts an iteration.
  public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(self) }

  private func batch(from held: HeldView?, after key: String?) throws -> (HeldView, [Record]) {
    try access.perform { engine in
      let held = try held ?? HeldView(engine)
      let snapshot = Snapshot(engine: held.engine, view: held.view, scope: access.scope)
      return (
        held,
        try snapshot.nextRecords(
          from: access.scope.records(in: snapshot.catalog(), prefix: prefix, after: key))
      )
    }
  }
}
