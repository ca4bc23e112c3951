// The sources use FoundationEssentials alone, since the rest of Foundation adds 45 MB to the command.
//
// But Swift shows a program the members of every module that its imports import. So one that imports only
// SecureStorage can call `trimmingCharacters(in:)`, and must go on building. This import keeps that so.
// scripts/build-release leaves it out, and then any use of it in the sources is an error.
#if !SECSTORE_ESSENTIALS_ONLY
  import Foundation
#endif
