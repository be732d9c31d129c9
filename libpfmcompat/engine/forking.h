/* What a fork does to contexts: they stay with the parent, and the child starts with none. */
#pragma once

/* Installs the fork handlers. Once, before the first context. */
void forking_watch(void);
