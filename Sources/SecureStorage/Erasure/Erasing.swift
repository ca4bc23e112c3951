import FoundationEssentials

extension RecordStore {
  /// What `erase(_:)` would take now. It changes nothing, and throws what that would for a missing key or a hold.
  public func planErasure(_ request: ErasureRequest) throws -> ErasurePlan {
    try snapshot { try ErasureSearch(for: request, in: $0).plan }
  }

  /// Deletes records in one transaction, then removes every copy of them from the store: their files, old
  /// versions, chunks, index entries and journal copies. The store keeps a list of what it erased.
  ///
  /// If the removal fails after the commit, the error says so. The same call again, or the next change
  /// to the store by any process, finishes it.
  ///
  /// ```swift
  /// let receipt = try store.erase(ErasureRequest(matching: Query(prefix: "Patient/42/")))
  /// try receipt.json.write(to: receiptFile)
  /// ```
  ///
  /// - Throws: `recordNotFound`; `held`; `recordDamaged` if a record that a condition must test is; or the errors
  ///   of a transaction. Nothing is erased then.
  @discardableResult
  public func erase(_ request: ErasureRequest) throws -> ErasureReceipt {
    var receipt = try commitErasure(request)
    let opened = try access.store.opened()
    try receipt.complete(from: opened)
    return receipt
  }

  /// Erases records by key, as `erase(_:)` does. If one does not exist, nothing is erased.
  ///
  /// What remains is their keys in the audit log and the list of erasures, earlier backups, and older copies of
  /// the directory.
  ///
  /// ```swift
  /// try store.erase(keys: ["Patient/42", "Photo/42"])
  /// ```
  ///
  /// - Throws: `recordNotFound`, `held`, or the errors of a transaction.
  public func erase(keys: [String]) throws { _ = try commitErasure(ErasureRequest(keys: keys)) }

  private func commitErasure(_ request: ErasureRequest) throws -> ErasureReceipt {
    guard request.reason?.utf8.count ?? 0 <= 4096 else {
      throw StoreError(.limitExceeded, "A reason may have at most 4,096 bytes.", hint: "Shorten it.")
    }
    let receipt: ErasureReceipt = try transaction { transaction in
      let search = try ErasureSearch(for: request, in: transaction)
      let eraser = try Eraser(in: transaction.writer, actor: transaction.scope.actor, reason: request.reason)
      for record in search.records + search.missing { try eraser.erase(record) }
      for (record, versions) in search.versions { try eraser.erase(versions, of: record) }
      for prefix in search.prefixes { try eraser.notePrefix(prefix) }
      for record in search.ancestors { try eraser.forgetAncestors(of: record) }
      if request.query?.filters.isEmpty == false { try eraser.replaceChangeSets() }
      try eraser.finish()
      let details = [
        ErasureReceipt.auditDetail: eraser.id.text, "reason": request.reason, "prefix": request.prefix,
      ]
      let keys = search.plan.keys + search.plan.missingKeys + search.plan.keysLosingVersions
      try transaction.writer.log(
        transaction.scope.event(.dataErased, keys: keys, details: details.compactMapValues { $0 }))
      return try ErasureReceipt(
        eraser, of: request, plan: search.plan, user: transaction.scope.user, in: transaction.writer)
    }
    try access.store.opened().database.finishErasure()
    return receipt
  }
}
