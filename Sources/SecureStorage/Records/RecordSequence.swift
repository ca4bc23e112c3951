/// The records under a prefix, read in batches from one snapshot.
public struct RecordSequence: AsyncSequence, Sendable {
  let access: StoreAccess
  let prefix: String

  /// Holds the snapshot until it ends or is dropped.
  public struct AsyncIterator: AsyncIteratorProtocol {
    fileprivate let sequence: RecordSequence
    private var held: ReadTransaction?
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
        if let refusal = sequence.access.scope.policy?.knownRefusal { throw refusal }
        _ = try sequence.access.store.opened()
      }
      return batch.popFirst()
    }
  }

  /// Starts an iteration.
  public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(self) }

  private func batch(from held: ReadTransaction?, after key: String?) throws -> (ReadTransaction, [Record]) {
    try access.perform { opened in
      let held = try held ?? opened.database.beginRead()
      let snapshot = try Snapshot(held, of: opened, scope: access.scope)
      return (
        held,
        try snapshot.nextRecords(
          from: snapshot.scope.records(in: snapshot.catalog(), prefix: prefix, after: key))
      )
    }
  }
}
