/* Gives Python code a working folder of its own. The runner finds scripts and writes files by
 * relative paths, so an os.chdir holds only while Python code runs. Call these with Python's lock.
 */
#ifndef GPUBENCH_PYTHON_FOLDER_H
#define GPUBENCH_PYTHON_FOLDER_H

/* Python is about to change its folder. Until it first does, the other two cost nothing. */
void folder_will_change(void);

void folder_enter(void);
void folder_leave(void);

#endif
