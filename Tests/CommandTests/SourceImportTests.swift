import Foundation
import TestSupport
import Testing

/// A quick warning of what `scripts/check-install` finds after a release build.
@Suite struct SourceImportTests {
  @Test func oneFileAloneImportsTheWholeOfFoundation() throws {
    let search = #"cd "$1" && grep -rlP '^[^/]*import (\w+ )?Foundation(?!Essentials)' Sources"#
    let files = try CommandRunner().script(search, Samples.repository.path).lines
    #expect(files == ["Sources/Primitives/WholeFoundation.swift"], "Import FoundationEssentials instead.")
  }
}
