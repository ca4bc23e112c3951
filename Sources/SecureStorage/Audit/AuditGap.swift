import FoundationEssentials

/// A stretch of the audit log that is known to be absent or unproven. It is listed permanently.
public struct AuditGap: Sendable, Equatable {
  /// Why the chain does not vouch for the stretch.
  public struct Cause: Sendable, Hashable, CustomStringConvertible {
    /// The name, such as `pruned`.
    public let description: String

    /// The entries were verified and then removed on purpose.
    public static let pruned: Self = Self(description: "pruned")
    /// The entries were damaged or missing, and an operator acknowledged that.
    public static let lost: Self = Self(description: "lost")
    /// The entries are there but did not fit the chain, and an operator accepted that.
    public static let unproven: Self = Self(description: "unproven")
  }

  /// The sequence numbers of the entries.
  public let sequences: ClosedRange<UInt64>
  /// What happened to them.
  public let cause: Cause
  /// When the gap was recorded.
  public let recorded: Date
  /// For pruned entries, the chain's hash after the last of them, with which their archive ends.
  public let hash: String?
}

/// The gaps are kept in a `setting` entity, which a backup and a rebuilt catalog both carry along.
extension AuditGap {
  private struct Stored: Codable {
    let first: UInt64
    let last: UInt64
    let cause: String
    let recorded: Int64
    let hash: String?
  }

  static let address: Address = Address(.setting, key: "audit.gaps")

  static func list(from document: some Sequence<UInt8>) throws -> [AuditGap] {
    guard let stored = try? JSONDecoder().decode([Stored].self, from: Data(document)),
      stored.allSatisfy({ $0.first <= $0.last })
    else { throw StoreError.auditBroken("The list of the audit log's gaps is malformed.") }
    return stored.map {
      AuditGap(
        sequences: $0.first...$0.last, cause: Cause(description: $0.cause),
        recorded: Date(milliseconds: $0.recorded), hash: $0.hash)
    }
  }

  private static func document(listing gaps: [AuditGap]) throws -> Bytes {
    let stored = gaps.map {
      Stored(
        first: $0.sequences.lowerBound, last: $0.sequences.upperBound, cause: $0.cause.description,
        recorded: $0.recorded.milliseconds, hash: $0.hash)
    }
    return Bytes(try JSONEncoder().encode(stored))
  }
}

extension AuditGap {
  @discardableResult
  static func record(
    _ sequences: ClosedRange<UInt64>, _ cause: Cause, hash: String? = nil, in transaction: WriteTransaction
  ) throws
    -> AuditGap
  {
    let now = Date(milliseconds: transaction.database.configuration.clock.now.milliseconds)
    let gap = AuditGap(sequences: sequences, cause: cause, recorded: now, hash: hash)
    let known = try transaction.catalog.entity(at: address).map {
      try list(from: transaction.document(of: $0))
    }
    let gaps = ((known ?? []) + [gap]).sorted { $0.sequences.lowerBound < $1.sequences.lowerBound }
    try transaction.write(document(listing: gaps), to: address)
    return gap
  }

  /// Records the audit batches that a repair dropped as lost.
  static func recordLostBatches(among dropped: [Entity], in transaction: WriteTransaction) throws {
    for entity in dropped where entity.address.kind == .audit {
      guard let span = AuditSpan(key: entity.address.key) else { continue }
      // If the list of gaps is damaged too, the gap shows as a problem until it is accepted.
      do { try record(span.sequences, .lost, in: transaction) } catch  where error.has(.recordDamaged) {}
    }
  }
}
