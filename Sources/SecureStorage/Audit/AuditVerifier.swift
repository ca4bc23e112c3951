import Formats

/// What checking the audit log found.
public struct AuditVerification: Sendable {
  /// How many entries were read.
  public internal(set) var checked: Int = 0
  /// Everything that is wrong and has not been acknowledged.
  public internal(set) var problems: [StoreProblem] = []
  /// The ranges that were pruned or acknowledged as lost. They do not count as problems.
  public internal(set) var gaps: [AuditGap] = []

  /// Whether there is no problem.
  public var isSound: Bool { problems.isEmpty }
}

extension SecureStore {
  /// Checks that every entry of the audit log is there, in order and in the hash chain, up to the end
  /// that the catalog's head names. `verify(progress:)` includes this.
  ///
  /// ```swift
  /// for problem in try store.verifyAudit().problems { print(problem.error.message) }
  /// ```
  ///
  /// - Throws: Only if the check cannot be made. Missing and altered entries are in the result.
  public func verifyAudit() throws -> AuditVerification { try AuditVerifier(AuditLog(opened())).result }
}

/// Follows the sequence numbers and the chain from the first entry to the last.
struct AuditVerifier {
  private let log: AuditLog
  private(set) var result: AuditVerification = AuditVerification()
  /// The gaps that would account for the problems, other than damaged files.
  private(set) var unrecorded: [(sequences: ClosedRange<UInt64>, cause: AuditGap.Cause)] = []

  private var lastSequence: UInt64 = 0
  /// The chain after `lastSequence`; nil after entries that are unread or unproven.
  private var hash: String? = AuditEnd().hash.hex

  init(_ log: AuditLog) throws {
    self.log = log
    if let list = try log.reader.catalog.entity(at: AuditGap.address), let document = try read(list) {
      result.gaps = try AuditGap.list(from: document)
    }
    try log.batches().each { try check($0) }
    checkEnd()
    try log.tail().each { line in
      skip(through: line.sequence &- 1)
      lastSequence = line.sequence
      result.checked += 1
    }
    skip(through: log.reader.position.auditSequence)
  }

  private mutating func check(_ batch: AuditLog.Batch) throws {
    let span = batch.span
    // A rebuilt catalog lists a pruned batch again if its file was still there.
    if isOnRecord(span.sequences, as: [.pruned]) { return }
    var fault = span.firstSequence <= lastSequence ? "repeat earlier ones" : nil
    if fault == nil { skip(through: span.firstSequence - 1) }
    guard let document = try read(batch.entity).map(JSONValue.init(trusted:)) else {
      (lastSequence, hash) = (max(lastSequence, span.lastSequence), nil)
      return
    }
    let previous = document["previous"]?.string ?? ""
    if let hash, hash != previous { fault = fault ?? "do not follow from those before them" }
    let entries = document["entries"]?.elements ?? []
    if !follow(entries, within: span) { fault = fault ?? "are out of order, or not those of their batch" }
    let end = entries.reduce(Bytes(hex: previous) ?? []) { SHA256.hash($0, $1.bytes) }.hex
    hash = document["hash"]?.string ?? ""
    if end != hash { fault = fault ?? "were changed" }
    lastSequence = max(lastSequence, span.lastSequence)
    if let fault { reportUnproven(span.sequences, fault, in: batch.entity) }
    if isAcceptedAsUnproven(span.sequences) { hash = nil }
  }

  /// False unless the entries rise, and are the ones that the batch's key promises to a query.
  private mutating func follow(_ entries: [JSONValue], within span: AuditSpan) -> Bool {
    result.checked += entries.count
    let sequences = entries.map { UInt64(clamping: $0["sequence"]?.integer ?? 0) }
    let times = entries.map { $0["timestamp"]?.integer ?? .min }
    guard sequences.first == span.firstSequence, sequences.last == span.lastSequence,
      times.min() == span.earliest, times.max() == span.latest,
      zip(sequences, sequences.dropFirst()).allSatisfy(<)
    else { return false }
    for (sequence, next) in zip(sequences, sequences.dropFirst()) where next - sequence > 1 {
      reportIfNotOnRecord(missing: sequence + 1...next - 1)
    }
    return true
  }

  /// Without this, the newest batches could be cut off or replaced unnoticed.
  private mutating func checkEnd() {
    let (batched, end) = (log.reader.lastBatchedAuditSequence, log.reader.position.auditEnd)
    skip(through: batched)
    guard lastSequence > batched || hash ?? end.hash.hex != end.hash.hex
    else { return }
    let last = AuditSpan(key: end.lastBatchKey)?.sequences ?? lastSequence...lastSequence
    reportUnproven(last, "do not end where the catalog's head says", in: nil)
  }

  private mutating func skip(through sequence: UInt64) {
    guard sequence > lastSequence else { return }
    reportIfNotOnRecord(missing: lastSequence + 1...sequence)
    lastSequence = sequence
    hash = result.gaps.first { $0.cause == .pruned && $0.sequences.upperBound == sequence }?.hash
  }

  private mutating func reportIfNotOnRecord(missing: ClosedRange<UInt64>) {
    for sequences in parts(of: missing, notOnRecordAs: [.pruned, .lost]) {
      report(sequences, "are missing", cause: .lost, in: nil)
    }
  }

  private mutating func reportUnproven(_ sequences: ClosedRange<UInt64>, _ fault: String, in batch: Entity?) {
    if !isAcceptedAsUnproven(sequences) { report(sequences, fault, cause: .unproven, in: batch) }
  }

  /// The last batch grows when it is topped up, so its first entry stands for it.
  private func isAcceptedAsUnproven(_ batch: ClosedRange<UInt64>) -> Bool {
    isOnRecord(batch.lowerBound...batch.lowerBound, as: [.unproven])
  }

  private mutating func report(
    _ sequences: ClosedRange<UInt64>, _ fault: String, cause: AuditGap.Cause, in batch: Entity?
  ) {
    unrecorded.append((sequences, cause))
    let message = "The audit entries \(sequences.lowerBound) to \(sequences.upperBound) \(fault)."
    result.problems.append(
      StoreProblem(
        kind: Keyspaces.kinds.name(of: .audit), key: batch?.address.key, owner: nil,
        file: batch?.entry.file.entityName,
        error: .auditBroken(message)))
  }

  private func isOnRecord(_ sequences: ClosedRange<UInt64>, as causes: [AuditGap.Cause]) -> Bool {
    parts(of: sequences, notOnRecordAs: causes).isEmpty
  }

  private func parts(of sequences: ClosedRange<UInt64>, notOnRecordAs causes: [AuditGap.Cause])
    -> [ClosedRange<UInt64>]
  {
    var (parts, start): ([ClosedRange<UInt64>], UInt64) = ([], sequences.lowerBound)
    for gap in result.gaps
    where gap.sequences.overlaps(start...sequences.upperBound) && causes.contains(gap.cause) {
      if gap.sequences.lowerBound > start { parts.append(start...gap.sequences.lowerBound - 1) }
      guard gap.sequences.upperBound < sequences.upperBound else { return parts }
      start = gap.sequences.upperBound + 1
    }
    return parts + [start...sequences.upperBound]
  }

  private mutating func read(_ entity: Entity) throws -> Bytes? {
    do { return try log.document(of: entity) } catch  where error.concernsOneFile {
      result.problems.append(StoreProblem(entity, error))
      return nil
    }
  }
}
